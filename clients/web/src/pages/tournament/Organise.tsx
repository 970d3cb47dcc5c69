import { useState } from "preact/hooks";
import { account, requestAuthenticated } from "../../api/session";
import { NumberField } from "../../components/fields";
import { showToast } from "../../components/Toasts";
import type { TournamentMembership } from "../../generated/types";
import { Link } from "../../router";
import { Action } from "./Action";
import type { TournamentContext } from "./context";
import { Entrants } from "./Entrants";
import { AddBots, Import } from "./Import";
import { SettingsCard } from "./SettingsCard";

function SeedingCard({ id, page, runCommand, previewCommand }: TournamentContext) {
  const [durationMinutes, setDurationMinutes] = useState(10);
  const openQualifier = async () => {
    const { now } = await requestAuthenticated<TournamentMembership>("GET", `tournaments/${id}/me`);
    await runCommand({ open_qualifier: { closes_at: now + durationMinutes * 60_000 } });
  };
  const seedByRating = () =>
    requestAuthenticated("POST", `tournaments/${id}/seed-by-rating`).then(() =>
      showToast("Seeded by rating."),
    );
  const unclaimed = page.entrants.filter(({ is_claimed, bot }) => !is_claimed && !bot).length;
  return (
    <section class="card">
      <h2>Before the start</h2>
      <p class="hint">Seeds follow the list. To change one by hand, open its entrant below.</p>
      <div class="tools">
        <Action onClick={() => seedByRating().catch(showToast)}>Seed by rating</Action>
        {!page.is_check_in_open && <Action onClick={() => runCommand("open_check_in")}>Open check-in</Action>}
      </div>
      <details>
        <summary>Seed by a solo qualifier</summary>
        <NumberField
          label="Open for, minutes"
          value={durationMinutes}
          min={1}
          max={10_080}
          onChange={setDurationMinutes}
        />
        <div class="actions">
          <Action onClick={() => openQualifier().catch(showToast)}>Open the qualifier</Action>
        </div>
      </details>
      <div class="actions">
        <span class="grow hint">
          {unclaimed > 0 &&
            `${unclaimed} yet to open their claim link, under Links. They forfeit if they are not ready in time.`}
        </span>
        <Action kind="primary large" onClick={() => previewCommand("start")}>
          Start
        </Action>
      </div>
    </section>
  );
}

export function Organise(context: TournamentContext) {
  return (
    <div class="halves">
      <div class="stack">
        {account.value?.is_guest && (
          <p class="card hint">
            Only this browser can run this tournament until you <Link to="/account">add a password</Link>.
          </p>
        )}
        {context.page.status !== "finished" && <Import {...context} />}
        {context.page.status !== "finished" && <AddBots {...context} />}
        {context.page.status === "waiting" && <SeedingCard {...context} />}
        <Entrants {...context} />
      </div>
      <SettingsCard {...context} />
    </div>
  );
}
