import { useState } from "preact/hooks";
import { createShareLink } from "../../api/http";
import { getWithOptionalAuth } from "../../api/session";
import { copyToClipboard } from "../../clipboard";
import { CopyableLink } from "../../components/CopyableLink";
import { LoadingStatus, useAsyncValue } from "../../components/loading";
import { Pager } from "../../components/Pager";
import { showToast } from "../../components/Toasts";
import type { ClaimLink, TournamentLinks } from "../../generated/types";
import { Action } from "./Action";
import { hasRole, type TournamentContext } from "./context";

const QUIET_ZONE = 4;
const CARDS_PER_PAGE = 100;
const SCENES = [
  ["Featured set", ""],
  ["Two sets", "?scene=two"],
  ["Bracket", "?scene=bracket"],
  ["Up next", "?scene=next"],
];

function ClaimCard({ claim: { name, link, qr } }: { claim: ClaimLink }) {
  const side = qr.size + 2 * QUIET_ZONE;
  return (
    <li>
      <svg
        viewBox={`${-QUIET_ZONE} ${-QUIET_ZONE} ${side} ${side}`}
        role="img"
        aria-label={`QR code for ${name}`}
      >
        <path d={qr.path} />
      </svg>
      <bdi>{name}</bdi>
      <button
        type="button"
        class="quiet small"
        data-link={link}
        onClick={() => showToast(copyToClipboard(link) ? `${name}’s link is copied.` : link)}
      >
        Copy link
      </button>
    </li>
  );
}

function Invitations({
  context: { id, page, you, runCommand },
  origin,
}: {
  context: TournamentContext;
  origin: string;
}) {
  const [pageNumber, setPageNumber] = useState(1);
  const query = new URLSearchParams({ origin, page: String(pageNumber), per_page: String(CARDS_PER_PAGE) });
  const unclaimed = page.entrants.filter(({ is_claimed }) => !is_claimed).length;
  const links = useAsyncValue(`${query} ${unclaimed} ${page.log.length}`, () =>
    getWithOptionalAuth<TournamentLinks>(`tournaments/${id}/links?${query}`),
  );
  if (!links || links instanceof Error) return <LoadingStatus state={links} />;
  return (
    <>
      <section class="card">
        <h2>Staff</h2>
        <CopyableLink label="Makes a referee" url={links.referee} />
        <CopyableLink label="Makes a caster" url={links.caster} />
        <ul class="rows">
          {you?.staff.map(({ player, name, role }) => (
            <li key={player}>
              <span class="grow">
                <b>{name}</b>
                <span class="hint">{role}</span>
              </span>
              {role !== "organiser" && (
                <Action kind="quiet small" onClick={() => runCommand({ revoke_role: { player } })}>
                  Revoke
                </Action>
              )}
            </li>
          ))}
        </ul>
      </section>
      <section class="card wide printed">
        <div class="card-head">
          <h2>Claim links</h2>
          {links.claims.length > 0 && <Action onClick={() => print()}>Print</Action>}
        </div>
        <p class="hint">
          {links.claims.length > 0
            ? "Each player opens their own on the device that they will play on."
            : "Nobody is left unclaimed."}
        </p>
        <ul class="claims">
          {links.claims.map((claim) => (
            <ClaimCard key={claim.entrant} claim={claim} />
          ))}
        </ul>
        <Pager page={pageNumber} rows={links.claims.length} size={CARDS_PER_PAGE} onChange={setPageNumber} />
      </section>
    </>
  );
}

export function Links(context: TournamentContext) {
  const origin = useAsyncValue(null, () => createShareLink(""));
  if (typeof origin !== "string") return <LoadingStatus state={origin} />;
  const url = `${origin}/t/${context.id}`;
  return (
    <div class="halves">
      <section class="card">
        <h2>Share and broadcast</h2>
        <CopyableLink
          label={context.page.settings.sign_up ? "To sign up or follow" : "To follow"}
          url={url}
        />
        {SCENES.map(([name, query]) => (
          <CopyableLink key={name} label={`OBS: ${name}`} url={`${url}/overlay${query}`} />
        ))}
        <p class="hint">Add each as a 1920 × 1080 browser source.</p>
      </section>
      {hasRole(context, "organiser") && <Invitations context={context} origin={origin} />}
    </div>
  );
}
