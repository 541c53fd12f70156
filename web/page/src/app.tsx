import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { planner, plannerFailure } from "./engine/client.ts";
import type { Gpu } from "./engine/types.ts";
import { ExploreView } from "./explore/explore_view.tsx";
import { CompareView } from "./results/compare_view.tsx";
import { type Shelf, useShelf } from "./results/use_shelf.ts";
import { linkTo, navigate, type Route, useRoute } from "./route.ts";
import { BenchView } from "./run/bench_view.tsx";
import { TestView } from "./run/test_view.tsx";
import { useJob } from "./run/use_job.ts";
import { type Loaded, useAsync } from "./use_async.ts";
import { Alert } from "./widgets.tsx";

const VIEWS = [
  [undefined, "Operators"],
  ["test", "Tests"],
  ["bench", "Benchmarks"],
  ["compare", "Compare"],
] as const;

/** Anywhere on the page, since a near miss would make the browser leave it for the file. */
function useDroppedFiles(route: Route, shelf: Shelf): void {
  useEffect(() => {
    const handle = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type !== "drop") return;
      shelf.addFiles([...event.dataTransfer.files]);
      navigate({ ...route, view: "compare" });
    };
    const listening = new AbortController();
    addEventListener("dragover", handle, { signal: listening.signal });
    addEventListener("drop", handle, { signal: listening.signal });
    return () => {
      listening.abort();
    };
  }, [route, shelf]);
}

function GpuSummary({ value, error }: Loaded<Gpu>): VNode {
  return (
    <p class="gpu muted">
      {error && "No WebGPU: plans are for simulated devices"}
      {value?.adapter.name}
      {["shader-f16", "subgroups", "timestamp-query"]
        .filter((feature) => value?.features.includes(feature))
        .map((feature) => (
          <span key={feature} class="badge">
            {feature}
          </span>
        ))}
    </p>
  );
}

export function App(): VNode {
  const route = useRoute();
  const catalogue = useAsync(() => Promise.race([planner.catalogue(), plannerFailure]), "");
  const gpu = useAsync(() => planner.gpu(), "");
  const tests = useJob("test", (runner, item) => runner.test(item));
  const benchmarks = useJob("bench", (runner, item) => runner.bench(item));
  const shelf = useShelf();
  useDroppedFiles(route, shelf);

  const main = useRef<HTMLElement>(null);
  const [view, title] = VIEWS.find(([key]) => key === route.view) ?? VIEWS[0];
  useEffect(() => {
    document.title = `${(view ? undefined : route.op) ?? title} · wgk`;
  }, [view, title, route.op]);
  // The link or button that led here may be gone, and the focus with it.
  const shownView = useRef(view);
  useEffect(() => {
    if (shownView.current !== view && document.activeElement === document.body)
      main.current?.focus();
    shownView.current = view;
  }, [view]);

  const content = (): VNode => {
    if (view === "compare") return <CompareView {...{ route, shelf }} />;
    if (!catalogue.value || !(gpu.value ?? gpu.error)) {
      return (
        <div class="sheet">
          {catalogue.error ? <Alert messages={[catalogue.error]} /> : <p class="muted">Loading…</p>}
        </div>
      );
    }
    const shared = { route, gpu, operators: catalogue.value.operators };
    if (view === "test") {
      return <TestView {...shared} job={tests} isOtherRunning={benchmarks.phase === "running"} />;
    }
    if (view === "bench") {
      return (
        <BenchView
          {...shared}
          job={benchmarks}
          shelf={shelf}
          isOtherRunning={tests.phase === "running"}
        />
      );
    }
    return <ExploreView {...catalogue.value} route={route} gpu={gpu.value} />;
  };

  return (
    <>
      <header class="top">
        <span class="logo">wgk</span>
        <nav aria-label="Views">
          {VIEWS.map(([key, text]) => (
            <a
              key={text}
              href={linkTo({ ...route, view: key })}
              aria-current={key === view ? "page" : undefined}
            >
              {text}
            </a>
          ))}
        </nav>
        <GpuSummary {...gpu} />
      </header>
      <main ref={main} tabIndex={-1}>
        {content()}
      </main>
    </>
  );
}
