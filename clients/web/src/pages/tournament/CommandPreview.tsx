import { requestAuthenticated } from "../../api/session";
import { LoadingStatus, useAsyncValue } from "../../components/loading";
import { TitledDialog } from "../../components/TitledDialog";
import type { CommandEffects, TournamentCommand } from "../../generated/types";
import { formatCount } from "../../labels";
import type { TournamentContext } from "./context";

/** Previews the effects of `command`, and refreshes when the tournament changes. */
export function CommandPreview({
  context,
  command,
  onClose,
}: {
  context: TournamentContext;
  command: TournamentCommand;
  onClose(): void;
}) {
  const preview = useAsyncValue(context.page.edition, () =>
    requestAuthenticated<CommandEffects>("POST", `tournaments/${context.id}/commands?preview=true`, command),
  );
  const confirmCommand = () => {
    onClose();
    context.runCommand(command);
  };
  return (
    <TitledDialog title="Check this first" onClose={onClose}>
      {!preview || preview instanceof Error ? (
        <LoadingStatus state={preview} />
      ) : (
        <>
          <p class="hint">The log will say:</p>
          <p>
            <b>{preview.summary}</b>
          </p>
          <ul class="effects">
            {preview.effects.map((effect) => (
              <li key={effect}>{effect}</li>
            ))}
            {preview.voided_games.length > 0 && (
              <li>{formatCount(preview.voided_games.length, "game")} will no longer count.</li>
            )}
            {preview.restored_games.length > 0 && (
              <li>{formatCount(preview.restored_games.length, "game")} will count again.</li>
            )}
          </ul>
          <div class="actions">
            <button type="button" class="primary" onClick={confirmCommand}>
              Confirm
            </button>
          </div>
        </>
      )}
    </TitledDialog>
  );
}
