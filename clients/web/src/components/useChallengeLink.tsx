import { useState } from "preact/hooks";
import { createShareLink } from "../api/http";
import { requestAuthenticated } from "../api/session";
import { copyToClipboard } from "../clipboard";
import type { Challenge, CreateChallengeRequest } from "../generated/types";
import { CopyableLink } from "./CopyableLink";
import { showToast } from "./Toasts";

/** Returns a button that creates a challenge, and its link, which is shown until `game` changes. */
export function useChallengeLink(game: unknown, createRequest: () => CreateChallengeRequest) {
  const [created, setCreated] = useState<{ game: unknown; link: string }>();
  const createChallenge = async () => {
    const { id } = await requestAuthenticated<Challenge>("POST", "challenges", createRequest());
    const link = await createShareLink(`/challenge/${id}`);
    setCreated({ game, link });
    if (copyToClipboard(link)) showToast("The challenge link is copied.");
  };
  const button = (
    <button type="button" class="quiet" onClick={() => createChallenge().catch(showToast)}>
      Challenge a friend
    </button>
  );
  const link = created && created.game === game && <CopyableLink label="Challenge link" url={created.link} />;
  return { button, link };
}
