import type { FunctionComponent } from "preact";
import { useEffect, useState } from "preact/hooks";
import { account, getWithOptionalAuth, requestAuthenticated } from "../../api/session";
import { useTournament } from "../../api/tournamentFeed";
import { LoadingPage } from "../../components/loading";
import { enableMatchNotifications } from "../../components/MatchBanner";
import { PageLayout } from "../../components/PageLayout";
import { Provisional } from "../../components/Provisional";
import { Tabs } from "../../components/Tabs";
import { showToast } from "../../components/Toasts";
import { RULESETS } from "../../generated/constants";
import type { TournamentCommand, TournamentMembership } from "../../generated/types";
import { formatCount } from "../../labels";
import { Action } from "./Action";
import { Bracket } from "./Bracket";
import { CommandPreview } from "./CommandPreview";
import { CurrentSets } from "./CurrentSets";
import { FORMATS, hasRole, type TournamentContext } from "./context";
import { EntrantStatus } from "./EntrantStatus";
import { Entrants } from "./Entrants";
import { Links } from "./Links";
import { Log } from "./Log";
import { Organise } from "./Organise";
import { SetDialog } from "./SetDialog";
import { Standings } from "./Standings";

function getTabs(context: TournamentContext): [string, FunctionComponent<TournamentContext>][] {
  const { status, is_match } = context.page;
  const [hasStarted, isOrganiser] = [status !== "waiting", hasRole(context, "organiser")];
  const tabs: [boolean, string, FunctionComponent<TournamentContext>][] = [
    [hasStarted, status === "finished" ? "Result" : "Now", CurrentSets],
    [hasStarted && !is_match, "Bracket", Bracket],
    [hasStarted && !is_match, "Standings", Standings],
    [isOrganiser && !is_match, "Organise", Organise],
    [!isOrganiser || is_match, "Entrants", Entrants],
    [hasRole(context, "caster"), "Links", Links],
    [hasStarted, "Log", Log],
  ];
  return tabs.filter(([isVisible]) => isVisible).map(([, name, view]) => [name, view]);
}

export function Tournament({ id }: { id: string }) {
  const [you, setYou] = useState<TournamentMembership>();
  const page = useTournament(id, Boolean(you?.role));
  const [selectedTab, setTab] = useState("");
  const [openSet, setOpenSet] = useState<number>();
  const [pendingCommand, setPendingCommand] = useState<TournamentCommand>();
  const route = `tournaments/${id}`;
  const redeemToken = (token: string) =>
    requestAuthenticated<TournamentMembership>("POST", `${route}/me`, { ticket: token }).then(
      setYou,
      showToast,
    );
  const refreshMembership = () =>
    account.peek() && getWithOptionalAuth<TournamentMembership>(`${route}/me`).then(setYou, () => {});

  useEffect(() => {
    const redeemLink = () => {
      const token = location.hash.slice(1);
      // Remove the secret token from the URL, which the user may share.
      history.replaceState(null, "", location.pathname);
      if (token) redeemToken(token);
    };
    redeemLink();
    addEventListener("hashchange", redeemLink);
    return () => removeEventListener("hashchange", redeemLink);
  }, []);
  // Staff changes are logged, so a new log entry triggers a refresh.
  const logLength = you?.role && page && !(page instanceof Error) ? page.log.length : 0;
  useEffect(() => {
    refreshMembership();
  }, [account.value?.id, logLength]);
  useEffect(() => {
    if (you?.entrant) enableMatchNotifications();
  }, [you?.entrant]);

  if (!page || page instanceof Error) return <LoadingPage title="Tournament" state={page} />;
  const runCommand = async (command: TournamentCommand) => {
    await requestAuthenticated("POST", `${route}/commands`, command).catch(showToast);
    if (command === "start") {
      setTab("");
      scrollTo(0, 0);
    }
    if (command === "sign_up") refreshMembership();
  };
  const context: TournamentContext = {
    id,
    page,
    you,
    runCommand,
    previewCommand: setPendingCommand,
    openSet: setOpenSet,
  };
  const tabs = getTabs(context);
  const [tab, View] = tabs.find(([name]) => name === selectedTab) ?? (tabs[0] as (typeof tabs)[0]);
  const { name, format, rules, first_to, delay_seconds } = page.settings;
  const details = [
    page.is_match
      ? page.entrants.map((entrant) => entrant.name).join(" v ")
      : `${FORMATS[format]} · ${formatCount(page.entrants.length, "entrant")}`,
    `${RULESETS[rules.ruleset].title}, first\u00a0to\u00a0${first_to}`,
    delay_seconds > 0 &&
      (you?.role ? `you see it live, the public ${delay_seconds} s later` : `shown ${delay_seconds} s late`),
  ];
  const set = page.sets.find((each) => each.id === openSet);
  return (
    <PageLayout title={name}>
      <main class="page tournament">
        <header class="masthead">
          <div class="grow">
            <h2>{name}</h2>
            <span class="hint">{details.filter(Boolean).join(" · ")}</span>
          </div>
          <Tabs label="View" value={tab} choices={tabs.map(([text]) => [text, text])} onChange={setTab} />
        </header>
        {page.is_cancelled && <p class="card problem">This tournament has been called off.</p>}
        {page.is_provisional && <Provisional />}
        {you?.can_take_over && (
          <section class="card your-place">
            <span class="grow">The organiser’s account has been deleted.</span>
            <Action
              kind="primary"
              onClick={() =>
                requestAuthenticated<TournamentMembership>("POST", `${route}/takeover`).then(
                  setYou,
                  showToast,
                )
              }
            >
              Take over
            </Action>
          </section>
        )}
        <EntrantStatus context={context} onRedeem={redeemToken} />
        <View {...context} />
        {(hasRole(context, "organiser") || account.value?.is_admin) && (
          <div class="actions">
            <Action
              kind="quiet"
              onClick={() => setPendingCommand({ cancel: { is_cancelled: !page.is_cancelled } })}
            >
              {page.is_cancelled ? "Take it up again" : "Call it off"}
            </Action>
          </div>
        )}
        {set && !pendingCommand && (
          <SetDialog context={context} set={set} onClose={() => setOpenSet(undefined)} />
        )}
        {pendingCommand && (
          <CommandPreview
            context={context}
            command={pendingCommand}
            onClose={() => setPendingCommand(undefined)}
          />
        )}
      </main>
    </PageLayout>
  );
}
