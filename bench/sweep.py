"""Times wgk on random shapes and their neighbours, to find shapes on which it is slow."""

import argparse
import datetime
from dataclasses import asdict, dataclass
from pathlib import Path

from files import BadInput, run_script, write_json, write_text
from formatting import MISSING, markdown_table, markdown_text, operator_name, percent
from random_cases import OPERATORS, Json, random_cases
from results import Case, geometric_mean
from wgk_bench import Selection, add_wgk_arguments, run_bench

VERSION = 1
CLIFF = 0.15


@dataclass(frozen=True)
class Summary:
    """Of one operator. Shapes are given by their cases' names."""

    cases: int
    untimed: list[str]
    efficiency: float | None
    worst_efficiency: float | None
    worst_case: str | None
    worst_neighbour_cost: float | None
    worst_pair: tuple[str, str] | None
    cliffs: int


def neighbour_cost(case: Case, neighbour: Case) -> float | None:
    """How much more time per byte the slower of the two takes: 0.1 is 10%."""
    costs = [c.wgk.kernel_us / c.bytes_moved for c in (case, neighbour) if c.wgk.kernel_us]
    return max(costs) / min(costs) - 1 if len(costs) == 2 else None


def summarize(cases: list[Case]) -> Summary:
    """`cases` holds each shape followed by its neighbour."""
    efficiencies = [(case.efficiency, case.name) for case in cases if case.efficiency]
    costs = [
        (cost, (case.name, neighbour.name))
        for case, neighbour in zip(cases[::2], cases[1::2], strict=True)
        if (cost := neighbour_cost(case, neighbour)) is not None
    ]
    worst_efficiency, worst_case = min(efficiencies, default=(None, None))
    worst_cost, worst_pair = max(costs, default=(None, None))
    return Summary(
        cases=len(cases),
        untimed=[case.name for case in cases if case.wgk.status != "ok"],
        efficiency=geometric_mean(case.efficiency for case in cases).value,
        worst_efficiency=worst_efficiency,
        worst_case=worst_case,
        worst_neighbour_cost=worst_cost,
        worst_pair=worst_pair,
        cliffs=sum(cost > CLIFF for cost, _ in costs),
    )


def render_table(heading: str, summaries: dict[str, Summary]) -> str:
    figures = ["Cases timed", "Mean efficiency", "Worst efficiency", "Its case"]
    figures += ["Worst neighbour cost", "Its cases", f"Pairs over {percent(CLIFF)}"]
    rows = [
        [
            operator_name(op),
            f"{summary.cases - len(summary.untimed)} of {summary.cases}",
            percent(summary.efficiency),
            percent(summary.worst_efficiency),
            summary.worst_case or MISSING,
            percent(summary.worst_neighbour_cost),
            ", ".join(summary.worst_pair or [MISSING]),
            str(summary.cliffs),
        ]
        for op, summary in summaries.items()
    ]
    return f"{markdown_text(heading)}\n\n{markdown_table(['Operator'], figures, rows)}\n"


def case_record(case: Case, source: Json) -> Json:
    main_input = next(iter(source["inputs"].values()))
    return {
        "name": case.name,
        "dtype": main_input["dtype"],
        "shape": main_input["shape"],
        "attrs": source["attrs"],
        "bytes_moved": case.bytes_moved,
        "floor_us": case.floor_us,
        "efficiency": case.efficiency,
        "wgk": asdict(case.wgk),
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("operators", nargs="*", metavar="OP", help="default: all that it can draw shapes for")
    add("--count", type=int, default=200, help="shapes per operator (default: %(default)s)")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--write-only", action="store_true", help="write the bench files and run nothing")
    add_wgk_arguments(parser)
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error(f"--count is {arguments.count}, but must be at least 1")
    return arguments


def operator_id(name: str) -> str:
    for op in OPERATORS:
        if name in (op, operator_name(op)):
            return op
    known = ", ".join(map(operator_name, OPERATORS))
    raise BadInput(f'no random shapes for "{name}"\n  the operators are {known}')


def bench_path(folder: Path, op: str) -> Path:
    return folder / "shapes" / f"{operator_name(op)}.bench.json"


def sweep(arguments: argparse.Namespace, drawn: dict[str, list[Json]]) -> int:
    """Saves after each operator, so that an interrupted run keeps what it has."""
    date = datetime.date.today().isoformat()
    facts = {"version": VERSION, "date": date, "seed": arguments.seed, "count": arguments.count}
    summaries: dict[str, Summary] = {}
    records: Json = {}
    status, table = 0, ""
    for op, sources in drawn.items():
        bench = run_bench(arguments, Selection(bench_path(arguments.out, op)))
        status = max(status, bench.exit_status)
        cases = [case for case, _ in bench.cases]
        if not cases:
            continue
        summaries[op] = summarize(cases)
        records[op] = {
            "summary": asdict(summaries[op]),
            "cases": list(map(case_record, cases, sources)),
        }
        heading = f"Measured on {date}: wgk on {bench.device}, seed {arguments.seed}."
        table = render_table(heading, summaries)
        document = facts | {"device": bench.device, "operators": records}
        write_json(arguments.out / "sweep.json", document)
        write_text(arguments.out / "sweep.md", table)
    print(table, end="")
    return status


def main() -> int:
    arguments = parse_arguments()
    operators = [operator_id(name) for name in arguments.operators or OPERATORS]
    drawn = {op: random_cases(op, arguments.count, arguments.seed) for op in operators}
    for op, cases in drawn.items():
        write_json(bench_path(arguments.out, op), {"op": op, "cases": cases})
    return 0 if arguments.write_only else sweep(arguments, drawn)


if __name__ == "__main__":
    run_script(main)
