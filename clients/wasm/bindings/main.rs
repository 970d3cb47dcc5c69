//! Generates the JavaScript glue, TypeScript types and constants. `clients/web/build` runs it. It is a crate so that
//! `Cargo.lock` keeps the generator at the version of `wasm-bindgen`.

mod constants;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;

use downstack_core::local::{LocalSetup, LocalViewModel};
use downstack_core::queue::QueueViewModel;
use downstack_core::replay::{ReplayCommand, ReplayInfo, ReplayPosition};
use downstack_core::room_client::RoomViewModel;
use downstack_engine::{Key, RuleOption, SoloMode};
use downstack_protocol::{ClientMessage, http};
use ts_rs::{Config, TS, TypeVisitor};

use crate::constants::generate_constants;

/// Collects the declaration of each visited type and of its dependencies.
struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some()
            && self.1.insert(T::ident(&self.0), format!("export {}\n", T::decl(&self.0))).is_none()
        {
            T::visit_dependencies(self);
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [module, output_directory] = &arguments[..] else {
        return Err("usage: downstack-wasm-bindings MODULE OUTPUT_DIRECTORY".into());
    };
    let mut glue = wasm_bindgen_cli_support::Bindgen::new();
    glue.input_path(module).out_name("core").web(true)?.typescript(true).omit_default_module_path(false);
    glue.remove_name_section(true).remove_producers_section(true).generate(output_directory)?;

    let mut types = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    types.visit::<ClientMessage>();
    types.visit::<Key>();
    types.visit::<LocalViewModel>();
    types.visit::<LocalSetup>();
    types.visit::<ReplayCommand>();
    types.visit::<ReplayInfo>();
    types.visit::<ReplayPosition>();
    types.visit::<QueueViewModel>();
    types.visit::<RoomViewModel>();
    types.visit::<RuleOption>();
    types.visit::<SoloMode>();
    types.visit::<http::Account>();
    types.visit::<http::Challenge>();
    types.visit::<http::GameResult>();
    types.visit::<http::LeaderboardRanks>();
    types.visit::<http::ServerLoad>();
    types.visit::<http::ModerationAction>();
    types.visit::<http::CreateChallengeRequest>();
    types.visit::<http::CreateRoomResponse>();
    types.visit::<http::SessionResponse>();
    types.visit::<http::LeaderboardPeriod>();
    types.visit::<http::Profile>();
    types.visit::<http::PendingMatch>();
    types.visit::<http::RoomDescription>();
    types.visit::<http::RoomListing>();
    types.visit::<http::ServerInfo>();
    types.visit::<http::OneTimeToken>();
    types.visit::<downstack_tournaments::Command>();
    types.visit::<downstack_tournaments::CommandEffects>();
    types.visit::<downstack_tournaments::TournamentMembership>();
    types.visit::<downstack_tournaments::ImportPreview>();
    types.visit::<downstack_tournaments::PageChanges>();
    types.visit::<downstack_tournaments::TournamentLinks>();
    types.visit::<downstack_tournaments::TournamentListing>();
    types.visit::<downstack_tournaments::TournamentPage>();
    let declarations: String = types.1.into_values().collect();
    let header = "// Generated from the Rust sources by clients/web/build.\n";
    std::fs::write(output_directory.join("types.ts"), format!("{header}{declarations}"))?;
    Ok(std::fs::write(output_directory.join("constants.ts"), format!("{header}{}", generate_constants()))?)
}
