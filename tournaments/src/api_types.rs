//! Response types of the server's tournament routes.

use macro_rules_attribute::apply;

use crate::{
    Decision, EntrantId, EntrantView, LogLine, Role, SetId, SetView, StaffMember, Standing, View, published,
};

#[apply(published!)]
pub struct TournamentPage {
    /// Changes whenever any other field changes.
    #[serde(rename = "edition")]
    pub version: String,
    #[serde(flatten)]
    pub view: View,
    /// The rooms of the scheduled sets.
    pub rooms: Vec<SetRoom>,
    /// Whether it is a single match, whose players need no links of their own.
    pub is_match: bool,
    /// True while its latest changes are not yet durable, so that a crash could undo them.
    pub is_provisional: bool,
}

#[apply(published!)]
pub struct SetRoom {
    pub set: SetId,
    pub code: String,
}

/// Truncate or extend the list to `length`, then replace `items` by index.
#[apply(published!)]
pub struct ListChanges<T> {
    pub length: usize,
    pub items: Vec<(usize, T)>,
}

/// The difference between two consecutive versions of a page.
#[apply(published!)]
pub struct PageChanges {
    #[serde(rename = "from")]
    pub base_version: String,
    /// The new page, with `entrants`, `sets`, `standings` and `log` empty.
    #[serde(rename = "rest")]
    pub page_without_lists: TournamentPage,
    pub entrants: ListChanges<EntrantView>,
    pub sets: ListChanges<SetView>,
    pub standings: ListChanges<Standing>,
    pub log: ListChanges<LogLine>,
}

fn diff_lists<T: Clone + PartialEq>(old: &[T], new: &[T]) -> ListChanges<T> {
    let changed = new.iter().enumerate().filter(|&(index, item)| old.get(index) != Some(item));
    ListChanges { length: new.len(), items: changed.map(|(index, item)| (index, item.clone())).collect() }
}

impl TournamentPage {
    pub fn compute_changes_since(&self, old: &Self) -> PageChanges {
        let (new, base_version, old) = (&self.view, old.version.clone(), &old.view);
        let view = View {
            settings: new.settings.clone(),
            entrants: Vec::new(),
            sets: Vec::new(),
            standings: Vec::new(),
            log: Vec::new(),
            tie_breaks: new.tie_breaks.clone(),
            featured: new.featured.clone(),
            up_next: new.up_next.clone(),
            undoable: new.undoable.clone(),
            ..*new
        };
        PageChanges {
            base_version,
            page_without_lists: Self {
                version: self.version.clone(),
                view,
                rooms: self.rooms.clone(),
                is_match: self.is_match,
                is_provisional: self.is_provisional,
            },
            entrants: diff_lists(&old.entrants, &new.entrants),
            sets: diff_lists(&old.sets, &new.sets),
            standings: diff_lists(&old.standings, &new.standings),
            log: diff_lists(&old.log, &new.log),
        }
    }
}

/// The caller's role and entrant in a tournament.
#[apply(published!)]
#[cfg_attr(feature = "openapi", schema(as = Involvement))]
pub struct TournamentMembership {
    pub role: Option<Role>,
    pub entrant: Option<EntrantId>,
    /// Empty unless the caller is the organiser.
    pub staff: Vec<StaffMember>,
    /// The server's time, for comparison with the qualifier's `closes_at`.
    pub now: i64,
    /// True for an admin, if the organiser's account has been deleted.
    pub can_take_over: bool,
}

/// The effects of a command, or of its preview.
#[apply(published!)]
#[cfg_attr(feature = "openapi", schema(as = Effects))]
pub struct CommandEffects {
    pub summary: String,
    pub effects: Vec<String>,
    /// Games that the command voids, and games that it restores.
    pub voided_games: Vec<String>,
    pub restored_games: Vec<String>,
}

impl From<Decision> for CommandEffects {
    fn from(Decision { summary, effects, voided_games, restored_games, .. }: Decision) -> Self {
        Self { summary, effects, voided_games, restored_games }
    }
}

#[apply(published!)]
pub struct TournamentListing {
    pub id: String,
    pub name: String,
    pub created_at: i64,
}

#[apply(published!)]
pub struct ClaimLink {
    pub entrant: EntrantId,
    pub name: String,
    pub link: String,
    pub qr: QrCode,
}

#[apply(published!)]
pub struct QrCode {
    /// The width and height in modules, excluding the quiet zone.
    pub size: usize,
    /// SVG path data for the dark modules, to be stroked one unit wide.
    pub path: String,
}

#[apply(published!)]
pub struct TournamentLinks {
    pub referee: String,
    pub caster: String,
    /// One page of the unclaimed entrants.
    pub claims: Vec<ClaimLink>,
}
