const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function formatNumber(value: number): string {
  return threeDigits.format(value);
}

function inUnits(value: number, step: number, units: string[]): string {
  // 999.6 would round to four digits.
  const unit = units.findIndex((_, power) => value / step ** power < step - 0.5);
  const power = unit < 0 ? units.length - 1 : unit;
  return `${formatNumber(value / step ** power)}\u00a0${units[power] ?? ""}`;
}

export function formatBytes(bytes: number): string {
  return inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

export function formatTime(microseconds: number): string {
  return inUnits(microseconds, 1000, ["µs", "ms", "s"]);
}

export function formatPercent(fraction: number): string {
  return fraction < 0.0995 ? `${(100 * fraction).toFixed(1)}%` : `${(100 * fraction).toFixed(0)}%`;
}

export function formatShape(shape: readonly number[]): string {
  return `[${shape.join(", ")}]`;
}

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Without the default domain, which most operators have. */
export function shortName(op: string): string {
  return op.replace(/^ai\.onnx\./, "");
}
