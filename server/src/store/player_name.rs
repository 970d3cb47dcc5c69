//! Players' names. Any script is allowed, but no name may be confusable with a registered one.

use downstack_engine::RuleError;
use downstack_protocol::{NAME_CHARS_MAX, normalize_text};
use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;
use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

/// Renders as a space, though Unicode classifies it as neither whitespace nor ignorable.
const BLANK_BRAILLE: char = '\u{2800}';
const GUEST_SUFFIX: &str = " (guest)";

/// Two names are confusable if either of their skeletons is equal.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct PlayerName {
    #[serde(rename = "shown")]
    pub display_name: String,
    /// Also the lookup key for signing in. The column is `name_key`.
    #[serde(rename = "key")]
    pub case_folded_skeleton: String,
    /// Some letters are confusable in one case only. The column is `name_shape`.
    #[serde(rename = "shape")]
    pub skeleton: String,
}

/// The lowercase confusable skeleton of `text` (UTS 39).
fn compute_skeleton(text: &str) -> String {
    skeleton(&skeleton(text).collect::<String>().to_lowercase()).collect()
}

impl PlayerName {
    pub fn new(input: &str) -> Result<Self, RuleError> {
        let display_name = normalize_text("name", input, NAME_CHARS_MAX)?;
        let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
        let is_visible = |&character: &char| {
            !(character.is_whitespace() || character == BLANK_BRAILLE || ignorable.contains(character))
        };
        let visible_text: String = display_name.nfkc().filter(is_visible).collect();
        if visible_text.is_empty() {
            return Err(RuleError { field: "name", reason: "needs a character that can be seen".into() });
        }
        Ok(Self {
            case_folded_skeleton: compute_skeleton(&visible_text.to_uppercase()),
            skeleton: compute_skeleton(&visible_text),
            display_name,
        })
    }

    /// For a guest whose name is, or might be, confusable with a registered one.
    #[must_use]
    pub fn with_guest_suffix(&self) -> Self {
        let prefix: String = self.display_name.chars().take(NAME_CHARS_MAX - GUEST_SUFFIX.len()).collect();
        Self::new(&(prefix + GUEST_SUFFIX)).expect("the name is within the limit and has visible characters")
    }
}
