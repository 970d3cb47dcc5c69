//! One type for each screen.

mod home;
mod lobby;
mod local;
mod preferences;
mod queue;
mod replay;
mod room;
mod setup;
mod targeting;

pub use self::home::HomeScreen;
use self::local::LocalScreen;
use self::preferences::PreferencesScreen;
use self::queue::QueueScreen;
use self::replay::ReplayScreen;
use self::room::RoomScreen;
use self::setup::SetupScreen;
use crate::context::AppContext;
use crate::navigation::Route;
use crate::screen::Screen;

pub fn create_screen(route: Route, app: &AppContext) -> Box<dyn Screen> {
    let handling = app.settings.preferences.handling;
    match route {
        Route::Preferences => Box::new(PreferencesScreen::new(app)),
        Route::SoloSetup(ruleset) => Box::new(SetupScreen::for_solo(ruleset)),
        Route::OneKeyboardSetup(ruleset) => Box::new(SetupScreen::for_one_keyboard(ruleset)),
        Route::Local { title, game } => Box::new(LocalScreen::new(app.now, title, *game)),
        Route::Room { server, code, credentials, auto_ready } => {
            Box::new(RoomScreen::new(server, code, credentials, handling, auto_ready))
        }
        Route::Queue { server, credentials, ruleset } => {
            Box::new(QueueScreen::new(app, server, credentials, ruleset))
        }
        Route::Replay(replay) => Box::new(ReplayScreen::new(*replay)),
    }
}
