import { useState } from "preact/hooks";
import { getWithOptionalAuth, requestAuthenticated } from "../../api/session";
import { Form, Input } from "../../components/Form";
import { Select } from "../../components/fields";
import { LoadingStatus, useAsyncValue } from "../../components/loading";
import { PageLayout } from "../../components/PageLayout";
import { getConstants } from "../../constants";
import { FIRST_TO_RANGE, RULESETS } from "../../generated/constants";
import type { TournamentFormat, TournamentListing } from "../../generated/types";
import { formatDate } from "../../labels";
import { Link, navigate } from "../../router";
import { changeSettings, settings } from "../../settings";
import { FORMATS } from "./context";

async function createTournament(route: string, body: object): Promise<undefined> {
  const { id } = await requestAuthenticated<{ id: string }>("POST", route, {
    ...body,
    ruleset: settings.value.ruleset,
  });
  navigate(`/t/${id}`);
}

function List({ title, tournaments }: { title: string; tournaments: TournamentListing[] }) {
  if (tournaments.length === 0) return null;
  return (
    <section class="card wide">
      <h2>{title}</h2>
      <ul class="rows">
        {tournaments.map(({ id, name, created_at }) => (
          <li key={id}>
            <Link to={`/t/${id}`} class="grow name">
              {name}
            </Link>
            <span class="hint">{formatDate(created_at)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Tournaments() {
  const lists = useAsyncValue(null, () =>
    getWithOptionalAuth<Record<"listed" | "own", TournamentListing[]>>("tournaments"),
  );
  const [format, setFormat] = useState<TournamentFormat>("double");
  const ruleset = (
    <Select
      label="Ruleset"
      value={settings.value.ruleset}
      choices={getConstants().rulesets.map((name) => [name, RULESETS[name].title])}
      onChange={(selected) => changeSettings({ ruleset: selected })}
    />
  );
  return (
    <PageLayout title="Tournaments">
      <main class="page pair">
        <section class="card" aria-label="New tournament">
          <h2>Run a tournament</h2>
          <p class="hint">The bracket opens the rooms, calls the players and records the results.</p>
          <Input label="Name" name="name" form="new-tournament" />
          <Select<TournamentFormat>
            label="Format"
            value={format}
            choices={Object.entries(FORMATS) as [TournamentFormat, string][]}
            onChange={setFormat}
          />
          {ruleset}
          <Form
            id="new-tournament"
            action="Create"
            onSubmit={({ name }) => createTournament("tournaments", { name, format })}
          />
        </section>
        <section class="card" aria-label="New match">
          <h2>Set up one match</h2>
          <p class="hint">One link for two players, if your bracket is kept somewhere else.</p>
          {ruleset}
          <Form
            action="Make the link"
            kind=""
            onSubmit={({ one, other, first_to }) =>
              createTournament("matches", { players: [one, other], first_to: Number(first_to) })
            }
          >
            <Input label="Player" name="one" />
            <Input label="Opponent" name="other" />
            <Input label="First to" name="first_to" type="number" {...FIRST_TO_RANGE} defaultValue="2" />
          </Form>
        </section>
        {!lists || lists instanceof Error ? (
          <LoadingStatus state={lists} />
        ) : (
          <>
            <List title="Yours" tournaments={lists.own} />
            <List title="On this server" tournaments={lists.listed} />
          </>
        )}
      </main>
    </PageLayout>
  );
}
