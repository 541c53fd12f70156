import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Point {
  x: number;
  y: number;
}

export interface Series {
  /** Picks the colour and the marker. */
  index: number;
  dots: (Point & { caption: string })[];
  line: Point[];
}

interface LogPlotProps {
  title: string;
  xTitle: string;
  yTitle: string;
  /** Shown while no dot is pointed at. */
  hint: string;
  series: Series[];
}

const HEIGHT = 290;
const MARGIN = { left: 52, right: 16, top: 22, bottom: 42 };
const tickFormat = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 1,
});

/** Series differ in shape as well as in colour. */
const MARKERS = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "M-3.6-3.6h7.2v7.2h-7.2z",
  "M0-4.8L4.6 3.6H-4.6z",
  "M0-5L5 0L0 5L-5 0z",
  "M0 4.8L4.6-3.6H-4.6z",
  "M-1.6-4.8h3.2v3.2h3.2v3.2h-3.2v3.2h-3.2v-3.2h-3.2v-3.2h3.2z",
];
export const MOST_SERIES = MARKERS.length;

export function Marker({ index }: { index: number }): VNode {
  return (
    <svg class={`marker series-${index}`} viewBox="-6 -6 12 12" aria-hidden="true">
      <path d={MARKERS[index]} />
    </svg>
  );
}

/** From tick to tick, laid from one pixel position to another. */
function makeAxis(values: number[], from: number, to: number) {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  const firstPower = Math.floor(Math.log10(least)) - 1;
  const powers = Array.from(
    { length: Math.ceil(Math.log10(most / least)) + 4 },
    (_, i) => 10 ** (firstPower + i),
  );
  const marks =
    most / least < 30 ? powers.flatMap((power) => [power, 2 * power, 5 * power]) : powers;
  const low = marks.findLast((mark) => mark <= least) ?? least;
  const high = marks.find((mark) => mark > most) ?? most;
  const ticks = marks.filter((mark) => mark >= low && mark <= high);
  const stride = Math.ceil((ticks.length - 1) / (Math.abs(to - from) / 32));
  return {
    ticks: ticks.filter((_, i) => i % stride === 0),
    place: (value: number) => from + ((to - from) * Math.log(value / low)) / Math.log(high / low),
  };
}

function isPlottable({ x, y }: Point): boolean {
  return [x, y].every((value) => value > 1e-12 && value < 1e15);
}

/** Nothing if no dot can be shown. */
export function LogPlot({ series, ...labels }: LogPlotProps): VNode | null {
  const shown = series.map(({ index, dots, line }) => ({
    index,
    dots: dots.filter(isPlottable),
    line: line.filter(isPlottable),
  }));
  return shown.some(({ dots }) => dots.length > 0) ? <Plot {...labels} series={shown} /> : null;
}

function Plot({ title, xTitle, yTitle, hint, series }: LogPlotProps): VNode {
  const figure = useRef<HTMLElement>(null);
  const [width, setWidth] = useState(320);
  const [caption, setCaption] = useState<string>();
  // Drawn at its real size, so that text is as large on a phone.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry && entry.contentRect.width > 0) setWidth(entry.contentRect.width);
    });
    if (figure.current) observer.observe(figure.current);
    return () => {
      observer.disconnect();
    };
  }, []);

  const points = series.flatMap(({ dots, line }) => [...dots, ...line]);
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
  const x = makeAxis(
    points.map((point) => point.x),
    left,
    right,
  );
  const y = makeAxis(
    points.map((point) => point.y),
    bottom,
    top,
  );
  const place = (point: Point): string =>
    `${x.place(point.x).toFixed(1)} ${y.place(point.y).toFixed(1)}`;

  return (
    <figure class="card plot" ref={figure}>
      <h3>{title}</h3>
      <svg height={HEIGHT} role="img" aria-label={`${yTitle} against ${xTitle}`}>
        {x.ticks.map((tick) => (
          <g key={tick} transform={`translate(${x.place(tick)} 0)`}>
            <line y1={top} y2={bottom} />
            <text y={bottom + 16} text-anchor="middle">
              {tickFormat.format(tick)}
            </text>
          </g>
        ))}
        {y.ticks.map((tick) => (
          <g key={tick} transform={`translate(0 ${y.place(tick)})`}>
            <line x1={left} x2={right} />
            <text x={left - 8} y={4} text-anchor="end">
              {tickFormat.format(tick)}
            </text>
          </g>
        ))}
        <text x={(left + right) / 2} y={HEIGHT - 6} text-anchor="middle">
          {xTitle}
        </text>
        <text x={left} y={12}>
          {yTitle}
        </text>
        {series.map(({ index, dots, line }) => (
          <g key={index} class={`series-${index}`}>
            <polyline
              points={line
                .toSorted((a, b) => a.x - b.x)
                .map(place)
                .join(" ")}
            />
            {dots.map((dot, i) => (
              <path
                key={i}
                class="dot"
                d={MARKERS[index]}
                transform={`translate(${place(dot)})`}
                onPointerEnter={() => {
                  setCaption(dot.caption);
                }}
                onMouseLeave={() => {
                  setCaption(undefined);
                }}
              />
            ))}
          </g>
        ))}
      </svg>
      <figcaption class={caption ? "" : "muted"}>{caption ?? hint}</figcaption>
    </figure>
  );
}
