import { useState } from "preact/hooks";
import { autoReadyRoomCodes } from "../../api/roomConnection";
import { requestAuthenticated } from "../../api/session";
import { BotLevelField, NameField } from "../../components/fields";
import { PageLayout } from "../../components/PageLayout";
import { RulesetPicker } from "../../components/RulesFields";
import { showToast } from "../../components/Toasts";
import { parseRoomPath } from "../../generated/core";
import type { CreateRoomResponse } from "../../generated/types";
import { Link, navigate } from "../../router";
import { changeSettings, settings } from "../../settings";
import { DemoGame } from "./DemoGame";
import { PublicRooms } from "./PublicRooms";

function JoinByCode() {
  const [inputText, setInputText] = useState("");
  const roomPath = parseRoomPath(inputText);
  const joinRoom = (event: Event) => {
    event.preventDefault();
    if (roomPath) navigate(roomPath);
  };
  return (
    <form class="joined" onSubmit={joinRoom}>
      <input
        type="text"
        inputMode="numeric"
        aria-label="Room code"
        placeholder="Room code"
        autocomplete="off"
        value={inputText}
        onInput={(event) => setInputText(event.currentTarget.value)}
      />
      <button type="submit" disabled={!roomPath}>
        Join
      </button>
    </form>
  );
}

export function Home() {
  const [isOpening, setIsOpening] = useState(false);
  const { ruleset } = settings.value;
  const createRoom = async (isAgainstBot: boolean) => {
    setIsOpening(true);
    try {
      const bots = isAgainstBot ? [settings.value.botLevel] : [];
      const { code } = await requestAuthenticated<CreateRoomResponse>("POST", "rooms", { ruleset, bots });
      if (isAgainstBot) autoReadyRoomCodes.add(code);
      navigate(`/r/${code}`);
    } catch (error) {
      showToast(error);
      setIsOpening(false);
    }
  };
  return (
    <PageLayout
      tools={
        <Link to={`/rules/${ruleset}`} class="button quiet">
          How to play
        </Link>
      }
    >
      <main class="page home">
        <section class="hero">
          <h1>
            Stack fast. <em>Dig faster.</em>
          </h1>
          <p class="lead">Head-to-head falling blocks. No sign-up: just send a link and play.</p>
          <RulesetPicker value={ruleset} onChange={(selected) => changeSettings({ ruleset: selected })} />
          <div class="ways">
            <button type="button" class="primary large" disabled={isOpening} onClick={() => createRoom(true)}>
              Play the bot
            </button>
            <button type="button" class="large" disabled={isOpening} onClick={() => createRoom(false)}>
              Make a room
            </button>
          </div>
          <div class="ways more">
            <Link to="/ranked" class="button">
              Ranked
            </Link>
            <Link to="/tournaments" class="button">
              Tournaments
            </Link>
            <Link to="/leaders" class="button">
              Leaderboards
            </Link>
            <Link to="/solo" class="button">
              Solo
            </Link>
            <Link to="/local" class="button">
              One keyboard
            </Link>
            <Link to="/replay" class="button">
              Open a replay
            </Link>
          </div>
          <div class="inline-fields">
            <BotLevelField />
            <NameField />
          </div>
        </section>
        <DemoGame key={ruleset} ruleset={ruleset} />
        <section class="card wide">
          <div class="card-head">
            <h2>Public rooms</h2>
            <JoinByCode />
          </div>
          <PublicRooms />
        </section>
      </main>
    </PageLayout>
  );
}
