import { useEffect, useState } from "preact/hooks";
import { fetchInviteOrigin, requestJson } from "../../api/http";
import { siteUrl } from "../../api/site";
import { CopyableLink } from "../../components/CopyableLink";
import { showToast } from "../../components/Toasts";
import { WATCH_CODE_LENGTH } from "../../generated/constants";
import { formatRoomCode } from "../../generated/core";
import type { RoomDescription } from "../../generated/types";

/** For a spectator, `code` is the watch code, and only the link to watch is shown. */
export function Invitation({ code }: { code: string }) {
  const [origin, setOrigin] = useState<string | null>();
  const [watchCode, setWatchCode] = useState<string>();
  useEffect(() => {
    fetchInviteOrigin().then(setOrigin, showToast);
    requestJson<RoomDescription>("GET", `rooms/${code}`).then(
      (room) => setWatchCode(room.watch_code),
      showToast,
    );
  }, [code]);
  const canInvitePlayers = code.length < WATCH_CODE_LENGTH;
  return (
    <section class="card" aria-label="Invite">
      <div class="card-head">
        <h2>Invite</h2>
        {canInvitePlayers && (
          <span class="code">
            <span class="hint">Room code</span> {formatRoomCode(code)}
          </span>
        )}
      </div>
      {origin !== undefined && (
        <>
          {canInvitePlayers && <CopyableLink label="To play" url={`${origin ?? siteUrl}/r/${code}`} />}
          {watchCode && <CopyableLink label="To watch" url={`${origin ?? siteUrl}/watch/${watchCode}`} />}
        </>
      )}
      {origin === null && (
        <p class="hint">
          The server is not listening on a network, so these links work only on this computer.
        </p>
      )}
    </section>
  );
}
