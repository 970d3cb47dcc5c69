import { useEffect, useState } from "preact/hooks";
import { formatDuration } from "../labels";

/** The time remaining until `deadline`, a `performance.now()` timestamp. */
export function Countdown({ deadline }: { deadline: number }) {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(performance.now()), 250);
    return () => clearInterval(timer);
  }, []);
  return (
    <b class="countdown">{formatDuration(Math.max(0, Math.ceil((deadline - performance.now()) / 1000)))}</b>
  );
}
