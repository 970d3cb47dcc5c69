//! A test harness that holds a tournament and its event log. Entrant `n` is named `Pn` and has seed `n`.

use downstack_engine::Ruleset;
use downstack_protocol::ApiError;
use downstack_tournaments::*;

pub const ORGANISER: PlayerId = 900_001;
pub const FORMATS: [Format; 4] = [Format::Single, Format::Double, Format::RoundRobin, Format::Swiss];

pub fn make_actor(id: PlayerId) -> Actor {
    Actor::Player { id, name: format!("Account {id}") }
}

pub fn make_settings(format: Format) -> Settings {
    Settings::new("Winter Cup", format, Ruleset::Modern)
}

pub fn make_add_command(names: impl IntoIterator<Item = impl Into<String>>) -> Command {
    let make_entrant = |name: String| NewEntrant { name, seed: None, bot: None };
    Command::AddEntrants { entrants: names.into_iter().map(Into::into).map(make_entrant).collect() }
}

#[derive(Clone)]
pub struct Harness {
    pub tournament: Tournament,
    pub events: Vec<Event>,
}

impl Harness {
    pub fn with_entrants(settings: Settings, size: u32) -> Self {
        let first = Tournament::decide_creation(settings, ORGANISER, "Olive").unwrap();
        let mut harness =
            Self { tournament: Tournament::from_created_event(&first).unwrap(), events: vec![first] };
        harness.run_command(make_add_command((1..=size).map(|seed| format!("P{seed}"))));
        harness
    }

    pub fn start_new(format: Format, size: u32) -> Self {
        let mut harness = Self::with_entrants(make_settings(format), size);
        harness.run_command(Command::Start);
        harness
    }

    pub fn apply_events(&mut self, events: Vec<Event>) {
        events.iter().for_each(|event| self.tournament.apply_event(event));
        self.events.extend(events);
    }

    pub fn try_command(&mut self, actor: PlayerId, command: Command) -> Result<Decision, ApiError> {
        let decision = self.tournament.decide_command(&make_actor(actor), command)?;
        self.apply_events(decision.events.clone());
        Ok(decision)
    }

    #[track_caller]
    pub fn run_command(&mut self, command: Command) -> Decision {
        self.try_command(ORGANISER, command).unwrap()
    }

    #[track_caller]
    pub fn expect_error(&mut self, command: Command) -> ApiError {
        self.try_command(ORGANISER, command).unwrap_err()
    }

    pub fn apply_match_event(&mut self, match_event: MatchEvent) {
        self.apply_events(self.tournament.decide_match_event(match_event));
    }

    pub fn claim_entrant(&mut self, entrant: EntrantId, player: PlayerId) {
        self.apply_events(self.tournament.decide_claim(entrant, player).unwrap());
    }

    pub fn build_view(&self) -> View {
        self.tournament.build_view()
    }

    pub fn find_set(&self, id: SetId) -> SetView {
        self.build_view().sets.into_iter().find(|set| set.id == id).unwrap()
    }

    pub fn list_pairs(&self) -> Vec<[EntrantId; 2]> {
        self.tournament.list_scheduled_sets().iter().map(get_players).collect()
    }

    pub fn list_places(&self) -> Vec<(u32, EntrantId)> {
        self.build_view().standings.iter().map(|row| (row.place, row.entrant)).collect()
    }

    #[track_caller]
    pub fn find_scheduled_set(&self, entrant: EntrantId) -> ScheduledSet {
        self.tournament
            .list_scheduled_sets()
            .into_iter()
            .find(|scheduled| get_players(scheduled).contains(&entrant))
            .unwrap()
    }

    pub fn finish_set(&mut self, scheduled: &ScheduledSet, outcome: MatchOutcome) {
        self.apply_match_event(MatchEvent::Finished {
            set: scheduled.set,
            attempt: scheduled.attempt,
            outcome,
        });
    }

    pub fn report_game(&mut self, scheduled: &ScheduledSet, winner: Option<u8>) -> GameId {
        let game = format!("g{}", self.events.len());
        self.apply_match_event(MatchEvent::Game {
            set: scheduled.set,
            attempt: scheduled.attempt,
            game: game.clone(),
            winner,
        });
        game
    }

    #[track_caller]
    pub fn win_game(&mut self, entrant: EntrantId) -> GameId {
        let scheduled = self.find_scheduled_set(entrant);
        self.report_game(&scheduled, Some(u8::from(scheduled.sides[1].entrant == entrant)))
    }

    #[track_caller]
    pub fn win_set(&mut self, entrant: EntrantId) -> SetId {
        let scheduled = self.find_scheduled_set(entrant);
        for _ in 0..scheduled.first_to {
            self.report_game(&scheduled, Some(u8::from(scheduled.sides[1].entrant == entrant)));
        }
        scheduled.set
    }

    /// Finishes each currently scheduled set with `outcome`.
    pub fn play_round(&mut self, outcome: impl Fn(&ScheduledSet) -> MatchOutcome) {
        for scheduled in self.tournament.list_scheduled_sets() {
            self.finish_set(&scheduled, outcome(&scheduled));
        }
    }

    pub fn play_to_end(&mut self, outcome: impl Fn(&ScheduledSet) -> MatchOutcome) {
        while !self.tournament.list_scheduled_sets().is_empty() {
            self.play_round(&outcome);
        }
        assert_eq!(self.tournament.status(), Status::Finished);
    }
}

pub fn get_players(scheduled: &ScheduledSet) -> [EntrantId; 2] {
    [scheduled.sides[0].entrant, scheduled.sides[1].entrant]
}

pub fn pick_better_seed(scheduled: &ScheduledSet) -> MatchOutcome {
    MatchOutcome::Won(u8::from(scheduled.sides[1].entrant < scheduled.sides[0].entrant))
}

pub fn replay_events(events: &[Event]) -> Tournament {
    let mut tournament = Tournament::from_created_event(&events[0]).unwrap();
    events[1..].iter().for_each(|event| tournament.apply_event(event));
    tournament
}
