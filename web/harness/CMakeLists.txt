# The module that tests and benchmarks packages: the planner, with cases and their references.
wgk_web_room(tensors src/core/elements.cpp src/core/host_tensor.cpp src/tuning/choice.cpp)
wgk_web_room(cases src/cases/*.cpp)
wgk_web_room(reference src/reference/*.cpp)
# The files of src/harness that call no GPU.
wgk_web_room(harness web/harness/*.cpp
  src/harness/checked_run.cpp
  src/harness/result_json.cpp
  src/harness/sample.cpp
  src/harness/test_runs.cpp
  src/harness/trial.cpp)
# For the page. What these files do with a GPU or a terminal is never called, and so not linked.
wgk_web_room(page web/harness/page/*.cpp
  cli/explanation.cpp
  src/harness/baseline.cpp
  src/harness/bench.cpp
  src/harness/clock_waker.cpp
  src/harness/floor.cpp
  src/harness/timing.cpp
  src/harness/traffic.cpp)
wgk_web_module(harness tensors cases reference harness page)
