//! An entrant's state, and validation of entrant names.

use downstack_engine::RuleError;
use downstack_protocol::{NAME_CHARS_MAX, normalize_text};
use macro_rules_attribute::apply;
use unicode_normalization::UnicodeNormalization;

use crate::{GameId, PlayerId, SetId, published};

#[apply(published!)]
#[derive(Copy)]
#[serde(rename_all = "snake_case")]
pub enum EntrantState {
    Entered,
    Withdrawn,
    Disqualified,
    /// Excluded from the bracket for not checking in.
    Absent,
}

#[apply(published!)]
pub struct QualifierResult {
    /// Higher is better.
    #[serde(rename = "merit")]
    pub rank_score: i64,
    /// The formatted result, such as a time.
    pub text: String,
    pub game: GameId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entrant {
    pub name: String,
    /// Not changed by a rename, so that importing the same list again is idempotent.
    pub original_name: String,
    pub bot: Option<u8>,
    pub player: Option<PlayerId>,
    pub is_checked_in: bool,
    pub state: EntrantState,
    pub qualifier: Option<QualifierResult>,
    /// The sets lost by walkover since the entrant became inactive. Reinstatement reverts them.
    pub walkovers: Vec<SetId>,
}

impl Entrant {
    pub fn new(name: &str, bot: Option<u8>) -> Self {
        Self {
            name: name.into(),
            original_name: name.into(),
            bot,
            player: None,
            is_checked_in: bot.is_some(),
            state: EntrantState::Entered,
            qualifier: None,
            walkovers: Vec::new(),
        }
    }
}

pub(crate) fn normalize_entrant_name(text: &str) -> Result<String, RuleError> {
    // Normalize first: removing a control character can join a letter to its accent, or complete an email address.
    let text: String = normalize_text("name", text, usize::MAX)?.nfc().collect();
    if has_email_address(&text) {
        return Err(RuleError { field: "name", reason: "cannot hold an email address".into() });
    }
    normalize_text("name", &text, NAME_CHARS_MAX)
}

/// Returns a key that is equal for names that differ only in case, whitespace or Unicode normalization.
pub(crate) fn to_name_key(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().nfc().collect()
}

/// `@maple` and `M@ple` are names; an address also has a dotted domain.
pub(crate) fn has_email_address(text: &str) -> bool {
    text.split_whitespace().filter_map(|word| word.rsplit_once('@')).any(|(user, domain)| {
        let has_suffix = |part: &str| part.chars().take_while(|letter| letter.is_alphabetic()).count() >= 2;
        !user.is_empty() && domain.split('.').skip(1).any(has_suffix)
    })
}
