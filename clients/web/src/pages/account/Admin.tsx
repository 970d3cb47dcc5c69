import { useState } from "preact/hooks";
import { createShareLink } from "../../api/http";
import { account, getWithOptionalAuth, requestAuthenticated, storeAccount } from "../../api/session";
import { CopyableLink } from "../../components/CopyableLink";
import { Form } from "../../components/Form";
import { Toggle } from "../../components/fields";
import { LoadingStatus, useAsyncValue } from "../../components/loading";
import { PageLayout } from "../../components/PageLayout";
import { showToast } from "../../components/Toasts";
import type {
  Account,
  ModerationAction,
  OneTimeToken,
  ServerInfo,
  ServerPolicy,
} from "../../generated/types";
import { Link, navigate } from "../../router";
import { JoinOrSignIn } from "./AccountPage";
import { LoadCards } from "./LoadCards";

function PolicyCard() {
  const [changed, setChanged] = useState<ServerPolicy>();
  const serverInfo = useAsyncValue(null, () => getWithOptionalAuth<ServerInfo>("server"));
  if (!serverInfo || serverInfo instanceof Error) return <LoadingStatus state={serverInfo} />;
  const policy = changed ?? serverInfo.policy;
  const bindField = (name: keyof ServerPolicy) => ({
    value: policy[name],
    onChange: (isOn: boolean) => {
      setChanged({ ...policy, [name]: isOn });
      requestAuthenticated("PUT", "admin/policy", { ...policy, [name]: isOn }).catch((error) => {
        setChanged(policy);
        showToast(error);
      });
    },
  });
  return (
    <section class="card">
      <h2>This server allows</h2>
      <Toggle label="Chat" {...bindField("chat")} />
      <Toggle label="Public rooms" {...bindField("public_rooms")} />
    </section>
  );
}

function PlayerRow({ searchResult }: { searchResult: Account }) {
  const [player, setPlayer] = useState(searchResult);
  const [resetLink, setResetLink] = useState("");
  const route = `admin/players/${player.id}`;
  const moderatePlayer = (action: ModerationAction) =>
    requestAuthenticated<Account>("POST", route, action).then(setPlayer);
  const renamePlayer = async () => {
    const name = prompt(`A new name for ${player.name}, here and in their past games`, player.name);
    if (name) await moderatePlayer({ rename: name });
  };
  const createResetLink = async () => {
    const { ticket: token } = await requestAuthenticated<OneTimeToken>("POST", `${route}/password-reset`);
    setResetLink(await createShareLink(`/account#${token}`));
  };
  const actions: [string, () => Promise<unknown>][] = [
    ["Rename", renamePlayer],
    [player.is_muted ? "Unmute" : "Mute", () => moderatePlayer({ mute: !player.is_muted })],
    ["Kick", () => moderatePlayer("kick").then(() => showToast(`${player.name} is out of every room.`))],
    [player.is_banned ? "Unban" : "Ban", () => moderatePlayer({ ban: !player.is_banned })],
    ["Reset password", createResetLink],
  ];
  const notes = [
    player.is_guest && "guest",
    player.is_admin && "admin",
    player.is_muted && "muted",
    player.is_banned && "banned",
  ];
  return (
    <li>
      <div class="grow">
        <Link to={`/players/${player.id}`} class="name">
          {player.name}
        </Link>
        <span class="hint">{notes.filter(Boolean).join(" · ")}</span>
      </div>
      <div class="row-tools">
        {actions.map(([text, action]) => (
          <button type="button" key={text} class="quiet small" onClick={() => action().catch(showToast)}>
            {text}
          </button>
        ))}
      </div>
      {resetLink && <CopyableLink label={`Give this to ${player.name}. It works once.`} url={resetLink} />}
    </li>
  );
}

function Players() {
  const [search, setSearch] = useState({ name: "" });
  const searchResult = useAsyncValue(search, () =>
    getWithOptionalAuth<Account[]>(`admin/players?${new URLSearchParams(search)}`),
  );
  const submitSearch = (event: Event) => {
    event.preventDefault();
    setSearch({ name: String(new FormData(event.currentTarget as HTMLFormElement).get("name")) });
  };
  return (
    <section class="card">
      <div class="card-head">
        <h2>{search.name ? "Players found" : "In a room now"}</h2>
        <form class="joined" onSubmit={submitSearch}>
          <input type="text" name="name" aria-label="Part of a name" placeholder="Part of a name" />
          <button type="submit">Find</button>
        </form>
      </div>
      {!Array.isArray(searchResult) ? (
        <LoadingStatus state={searchResult} />
      ) : searchResult.length === 0 ? (
        <p class="hint">Nobody.</p>
      ) : (
        <ul class="rows">
          {searchResult.map((player) => (
            <PlayerRow key={player.id} searchResult={player} />
          ))}
        </ul>
      )}
    </section>
  );
}

function ClaimAdminForm({ token, user }: { token: string; user: Account | null }) {
  const claimAdmin = async () => {
    const admin = await requestAuthenticated<Account>("POST", "admin/claim", { ticket: token });
    navigate("/admin", "replace");
    storeAccount(admin);
    return undefined;
  };
  const isRegistered = user && !user.is_guest;
  return (
    <main class="page pair">
      <section class="card wide">
        <h2>Become this server’s admin</h2>
        {!token ? (
          <p>
            Open the link that the server printed when it started, or make one with{" "}
            <code>downstack admin-link</code>.
          </p>
        ) : isRegistered ? (
          <Form action={`Make ${user.name} an admin`} onSubmit={claimAdmin} />
        ) : (
          <p>An admin needs a password. Choose one, or sign in.</p>
        )}
      </section>
      {token && !isRegistered && <JoinOrSignIn />}
    </main>
  );
}

export function Admin() {
  return (
    <PageLayout title="Admin">
      {account.value?.is_admin ? (
        <main class="page column">
          <LoadCards />
          <Players />
          <PolicyCard />
        </main>
      ) : (
        <ClaimAdminForm token={location.hash.slice(1)} user={account.value} />
      )}
    </PageLayout>
  );
}
