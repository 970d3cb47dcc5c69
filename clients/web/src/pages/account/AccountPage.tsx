import { RequestError, requestJson } from "../../api/http";
import {
  account,
  clearSession,
  renameAccount,
  requestAuthenticated,
  storeAccount,
  storeSession,
} from "../../api/session";
import { Form, Input } from "../../components/Form";
import { NameField } from "../../components/fields";
import { PageLayout } from "../../components/PageLayout";
import { showToast } from "../../components/Toasts";
import type { Account, SessionResponse } from "../../generated/types";
import { Link, navigate } from "../../router";
import { settings } from "../../settings";

const NewPassword = ({ label }: { label: string }) => (
  <Input label={label} name="password" type="password" autocomplete="new-password" />
);
const OldPassword = ({ label, name }: { label: string; name: string }) => (
  <Input label={label} name={name} type="password" autocomplete="current-password" />
);

/** The registration and sign-in forms. */
export function JoinOrSignIn() {
  const register = async ({ name, password }: Record<string, string>) => {
    if (name !== account.value?.name) await renameAccount(name as string);
    storeAccount(await requestAuthenticated("PUT", "me/password", { password }));
    return undefined;
  };
  const signIn = async ({ name, password }: Record<string, string>) => {
    await storeSession(await requestJson("POST", "sessions", { name, password }));
    return undefined;
  };
  return (
    <>
      <section class="card" aria-label="Add a password">
        <h2>Keep your name</h2>
        <p class="hint">With a password, your name, games and controls follow you to any device.</p>
        <Form action="Add password" onSubmit={register}>
          <Input label="Name" name="name" autocomplete="username" defaultValue={settings.value.name} />
          <NewPassword label="Password" />
        </Form>
      </section>
      <section class="card" aria-label="Sign in">
        <h2>Been here before?</h2>
        <p class="hint">Games that you played here as a guest are not added to the account.</p>
        <Form action="Sign in" kind="" onSubmit={signIn}>
          <Input label="Name" name="name" autocomplete="username" />
          <OldPassword label="Password" name="password" />
        </Form>
      </section>
    </>
  );
}

function AccountSettings({ user }: { user: Account }) {
  const changePassword = async ({ current, password }: Record<string, string>) => {
    await requestAuthenticated("PUT", "me/password", { current, password });
    return "Changed. Your other devices are signed out.";
  };
  return (
    <>
      <section class="card">
        <h2>Signed in</h2>
        <NameField />
        <div class="actions">
          {user.is_admin && (
            <Link to="/admin" class="button quiet">
              Admin
            </Link>
          )}
          <button
            type="button"
            onClick={() => requestAuthenticated("DELETE", "sessions").then(clearSession, showToast)}
          >
            Sign out
          </button>
        </div>
      </section>
      <section class="card">
        <h2>Password</h2>
        <Form action="Change password" kind="" onSubmit={changePassword}>
          <OldPassword label="Current password" name="current" />
          <NewPassword label="New password" />
        </Form>
      </section>
    </>
  );
}

function DeleteAccountForm({ user }: { user: Account }) {
  const deleteAccount = async ({ password }: Record<string, string>) => {
    if (!confirm(`Delete ${user.name} for good?`)) return undefined;
    try {
      await requestAuthenticated("DELETE", "me", { password });
    } catch (error) {
      if (!(error instanceof RequestError && error.apiError.field === "confirm_last_admin")) throw error;
      if (!confirm(`${error.message} Delete it anyway?`)) return undefined;
      await requestAuthenticated("DELETE", "me", { password, confirm_last_admin: true });
    }
    clearSession();
    showToast("The account is deleted.");
    return undefined;
  };
  return (
    <details class="card wide">
      <summary>Delete this account</summary>
      <p class="hint">Your scores and ratings go, and your name is taken out of every game and replay.</p>
      <Form action="Delete account" kind="" onSubmit={deleteAccount}>
        {!user.is_guest && <OldPassword label="Your password" name="password" />}
      </Form>
    </details>
  );
}

function PasswordResetForm({ token }: { token: string }) {
  const resetPassword = async ({ password }: Record<string, string>) => {
    const session = await requestJson<SessionResponse>("POST", "password-resets", {
      ticket: token,
      password,
    });
    navigate("/account", "replace");
    await storeSession(session);
    return undefined;
  };
  return (
    <section class="card wide">
      <h2>Choose a new password</h2>
      <Form action="Save and sign in" onSubmit={resetPassword}>
        <NewPassword label="New password" />
      </Form>
    </section>
  );
}

export function AccountPage() {
  const [user, token] = [account.value, location.hash.slice(1)];
  return (
    <PageLayout title="Account">
      <main class="page pair">
        {token ? (
          <PasswordResetForm token={token} />
        ) : user && !user.is_guest ? (
          <AccountSettings user={user} />
        ) : (
          <JoinOrSignIn />
        )}
        {user && !token && <DeleteAccountForm user={user} />}
      </main>
    </PageLayout>
  );
}
