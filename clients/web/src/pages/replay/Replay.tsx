import { useEffect, useState } from "preact/hooks";
import { fetchReplayFile } from "../../api/http";
import { PageLayout } from "../../components/PageLayout";
import { getConstants } from "../../constants";
import { OpenReplay } from "../../generated/core";
import { formatSentence } from "../../labels";
import { Viewer } from "./Viewer";

/** A replay from the server or, with no `id`, from a file. */
export function Replay({ id }: { id: string }) {
  const [state, setState] = useState<OpenReplay | Error | "loading" | null>(id ? "loading" : null);
  const openReplay = (bytes: Promise<ArrayBuffer>) =>
    bytes.then((file) => new OpenReplay(new Uint8Array(file))).then(setState, setState);
  useEffect(() => {
    if (id) openReplay(fetchReplayFile(id));
  }, [id]);
  // Reads one byte past the size limit, so that the parser rejects an oversized file.
  const openFile = (file?: File) =>
    file && openReplay(file.slice(0, getConstants().replay_bytes_max + 1).arrayBuffer());

  if (state instanceof OpenReplay) return <Viewer replay={state} id={id} />;
  return (
    <PageLayout title="Replay">
      <main class="page notice">
        {state === "loading" ? (
          <p class="hint">Loading…</p>
        ) : (
          <section class="card result">
            <h2>{state ? "Could not open the replay" : "Open a replay"}</h2>
            <p role="status">{state ? formatSentence(state) : "It is checked and played on this device."}</p>
            {!id && (
              <div class="actions">
                <label class="button primary file">
                  Choose a replay file
                  <input
                    type="file"
                    class="unseen"
                    onChange={(event) => openFile(event.currentTarget.files?.[0])}
                  />
                </label>
              </div>
            )}
          </section>
        )}
      </main>
    </PageLayout>
  );
}
