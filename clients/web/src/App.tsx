import { useEffect } from "preact/hooks";
import { refreshAccount } from "./api/session";
import { syncSettings } from "./api/settingsSync";
import { MatchBanner } from "./components/MatchBanner";
import { Toasts } from "./components/Toasts";
import { getConstants } from "./constants";
import { AccountPage } from "./pages/account/AccountPage";
import { Admin } from "./pages/account/Admin";
import { Home } from "./pages/home/Home";
import { HowToPlay } from "./pages/home/HowToPlay";
import { OneKeyboard } from "./pages/local/OneKeyboard";
import { Solo } from "./pages/local/Solo";
import { Ranked } from "./pages/ranked/Ranked";
import { ChallengePage } from "./pages/records/ChallengePage";
import { Leaders } from "./pages/records/Leaders";
import { ProfilePage } from "./pages/records/ProfilePage";
import { Replay } from "./pages/replay/Replay";
import { Room } from "./pages/room/Room";
import { Overlay } from "./pages/tournament/Overlay";
import { Tournament } from "./pages/tournament/Tournament";
import { Tournaments } from "./pages/tournament/Tournaments";
import { path } from "./router";

function Page() {
  const [, section, argument = "", rest] = path.value.split("/");
  switch (section) {
    case "r":
    case "watch":
      return <Room key={path.value} code={argument} isWatching={section === "watch"} />;
    case "replay":
      return <Replay key={argument} id={argument} />;
    case "account":
      return <AccountPage />;
    case "admin":
      return <Admin />;
    case "challenge":
      return <ChallengePage key={argument} id={argument} />;
    case "leaders":
      return <Leaders />;
    case "players":
      return <ProfilePage key={argument} id={argument} />;
    case "ranked":
      return <Ranked />;
    case "t":
      return rest === "overlay" ? (
        <Overlay key={argument} id={argument} />
      ) : (
        <Tournament key={argument} id={argument} />
      );
    case "tournaments":
      return <Tournaments />;
    case "solo":
      return <Solo />;
    case "local":
      return <OneKeyboard />;
    case "rules":
      return <HowToPlay ruleset={getConstants().rulesets.find((name) => name === argument) ?? "modern"} />;
    default:
      return <Home />;
  }
}

export function App() {
  useEffect(() => {
    refreshAccount().then(syncSettings);
  }, []);
  return (
    <>
      <Page />
      <MatchBanner />
      <Toasts />
    </>
  );
}
