import { useEffect, useState } from "preact/hooks";
import { formatSentence } from "../labels";
import { Link } from "../router";
import { PageLayout } from "./PageLayout";

/** The result or error of `fetchValue`; undefined until the first one. Refetches when `key` changes. */
export function useAsyncValue<T>(key: unknown, fetchValue: () => Promise<T>): T | Error | undefined {
  const [state, setState] = useState<T | Error>();
  useEffect(() => {
    let isCurrent = true;
    const storeResult = (result: T | Error) => isCurrent && setState(result);
    fetchValue().then(storeResult, storeResult);
    return () => {
      isCurrent = false;
    };
  }, [key]);
  return state;
}

export function LoadingStatus({ state }: { state: Error | undefined }) {
  return <p class={state ? "problem" : "hint"}>{state ? formatSentence(state) : "Loading…"}</p>;
}

/** A page for a request that is pending or has failed. */
export function LoadingPage({ title, state }: { title: string; state: Error | undefined }) {
  return (
    <PageLayout title={title}>
      <main class="page notice">
        {state ? (
          <section class="card result">
            <p role="alert">{formatSentence(state)}</p>
            <div class="actions">
              <Link to="/" class="button">
                Front page
              </Link>
            </div>
          </section>
        ) : (
          <LoadingStatus state={state} />
        )}
      </main>
    </PageLayout>
  );
}
