//! Persistent settings, stored in the platform's configuration directory.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use downstack_engine::Ruleset;
use downstack_net::{Credentials, ServerUrl};
use downstack_presentation::preferences::Preferences;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub preferences: Preferences,
    pub server: String,
    /// The guest name.
    pub name: String,
    /// Keyed by server URL, so that a token is sent only to its issuer.
    pub sessions: BTreeMap<String, Credentials>,
    pub ruleset: Ruleset,
    pub bot_level: u8,
    pub window: (u16, u16),
    pub is_full_screen: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            preferences: Preferences::default(),
            server: "localhost:7878".into(),
            name: format!("Guest {}", 100 + getrandom::u32().unwrap_or(0) % 300),
            sessions: BTreeMap::new(),
            ruleset: Ruleset::Modern,
            bot_level: 2,
            window: (1280, 720),
            is_full_screen: false,
        }
    }
}

fn get_settings_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("downstack").join("desktop.json"))
}

impl Settings {
    pub fn load() -> Self {
        get_settings_path().map(|path| Self::load_from(&path)).unwrap_or_default()
    }

    /// An invalid file is renamed rather than overwritten.
    fn load_from(path: &Path) -> Self {
        let Ok(bytes) = std::fs::read(path) else { return Self::default() };
        Self::parse(&bytes).unwrap_or_else(|error| {
            let backup_path = path.with_extension("json.unreadable");
            eprintln!(
                "Starting with default settings: {error}. The old ones go to {}.",
                backup_path.display()
            );
            std::fs::rename(path, backup_path)
                .unwrap_or_else(|error| eprintln!("They could not be moved: {error}"));
            Self::default()
        })
    }

    fn parse(bytes: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let settings: Self = serde_json::from_slice(bytes)?;
        settings.preferences.validate()?;
        // Earlier releases stored the server URL as it was typed.
        let normalize_key = |key: String| ServerUrl::parse(&key).map_or(key, |server| server.to_http_url(""));
        let sessions = settings
            .sessions
            .into_iter()
            .map(|(key, credentials)| (normalize_key(key), credentials))
            .collect();
        Ok(Self { sessions, window: (settings.window.0.max(640), settings.window.1.max(400)), ..settings })
    }

    pub fn save(&self) -> std::io::Result<()> {
        self.save_to(&get_settings_path().ok_or(std::io::ErrorKind::NotFound)?)
    }

    /// Writes atomically, with owner-only permissions because the file contains session tokens.
    fn save_to(&self, path: &Path) -> std::io::Result<()> {
        let directory = path.parent().ok_or(std::io::ErrorKind::NotFound)?;
        std::fs::create_dir_all(directory)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.persist(path)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use downstack_presentation::appearance::Theme;
    use serde_json::Value;

    use super::*;

    #[test]
    fn settings_round_trip() {
        let directory = tempfile::tempdir().unwrap();
        let (path, mut settings) = (directory.path().join("new/desktop.json"), Settings::default());
        settings.preferences.appearance.theme = Theme::Retro;
        settings.preferences.keys.assign_input("KeyJ".into(), Some(downstack_engine::Key::Left));
        settings.save_to(&path).unwrap();
        assert_eq!(Settings::load_from(&path), settings);
    }

    /// `path` is the JSON pointer to `expected` within `actual`, which may have additional keys.
    fn assert_superset(path: &str, actual: &Value, expected: &Value) {
        let children: Vec<(String, &Value)> = match expected {
            Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), value)).collect(),
            Value::Array(items) if items.iter().any(Value::is_object) => {
                items.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect()
            }
            _ => return assert_eq!(actual.pointer(path), Some(expected), "{path}"),
        };
        for (key, value) in children {
            assert_superset(&format!("{path}/{}", key.replace('/', "~1")), actual, value);
        }
    }

    #[test]
    fn released_settings_keep_every_value_when_loaded_and_saved() {
        let released = include_bytes!("../../../tests/fixtures/v3/desktop.json");
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("desktop.json");
        std::fs::write(&path, released).unwrap();
        Settings::load_from(&path).save_to(&path).unwrap();
        let saved = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        assert_superset("", &saved, &serde_json::from_slice(released).unwrap());
    }

    #[test]
    fn invalid_settings_load_as_defaults_and_are_backed_up() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("desktop.json");
        for text in ["{", r#"{"preferences": {"handling": {"das": 99}}}"#] {
            std::fs::write(&path, text).unwrap();
            assert_eq!(Settings::load_from(&path).preferences, Preferences::default());
            assert_eq!(std::fs::read_to_string(path.with_extension("json.unreadable")).unwrap(), text);
        }
    }
}
