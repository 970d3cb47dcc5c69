import { useEffect, useState } from "preact/hooks";
import type { RoomConnection } from "../../api/roomConnection";
import { Tabs } from "../../components/Tabs";
import { TARGETING_LABELS } from "../../generated/constants";
import type { Targeting } from "../../generated/types";

/** Selects the targeting strategy. It is resent for each game, because the server resets it. */
export function useTargeting(connection: RoomConnection, gameId: string | false | undefined) {
  const [targeting, setTargeting] = useState<Targeting>("random");
  const isConnected = connection.viewModel.value?.is_connected;
  useEffect(() => {
    if (gameId && isConnected) connection.trySend({ targeting });
  }, [gameId, isConnected, targeting]);
  const commands = Object.fromEntries(
    TARGETING_LABELS.map(([strategy], index) => [
      `Digit${index + 1}`,
      gameId ? () => setTargeting(strategy) : undefined,
    ]),
  );
  const control = gameId && (
    <div class="strip targeting">
      <span class="hint">Attack</span>
      <Tabs<Targeting>
        label="Targeting"
        value={targeting}
        choices={TARGETING_LABELS}
        onChange={setTargeting}
      />
    </div>
  );
  return { commands, control };
}
