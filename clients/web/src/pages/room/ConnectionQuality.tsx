import type { RoomViewModel } from "../../generated/types";

export function ConnectionQuality({
  viewModel: { is_connected, round_trip_ms },
}: {
  viewModel: RoomViewModel;
}) {
  const roundTripMs = round_trip_ms ?? 0;
  const grade = !is_connected
    ? "poor is-lost"
    : roundTripMs > 300
      ? "poor"
      : roundTripMs > 120
        ? "fair"
        : "good";
  return (
    <span class={`quality ${grade}`} title="Round trip to the server">
      <i />
      <i />
      <i />
      {!is_connected ? "Reconnecting…" : round_trip_ms !== null && `${round_trip_ms} ms`}
    </span>
  );
}
