//! The links that grant an entrant or a staff role, and their QR codes.

use std::fmt::Write;

use downstack_tournaments::{Grant, QrCode, Role};

use super::runner::TournamentRunner;

/// Returns the secret part of the link for `grant`.
pub(super) fn create_token(runner: &TournamentRunner, grant: Grant) -> String {
    let subject = match grant {
        Grant::Entrant(entrant) => entrant.to_string(),
        Grant::Staff(Role::Caster) => "caster".into(),
        Grant::Staff(_) => "referee".into(),
    };
    let generation = runner.state.get_link_generation(grant);
    let mac = blake3::keyed_hash(&runner.metadata.secret.0, format!("{subject} {generation}").as_bytes());
    format!("{subject}.{}", hex::encode(&mac.as_bytes()[..12]))
}

pub(super) fn verify_token(runner: &TournamentRunner, token: &str) -> Option<Grant> {
    let grant = match token.split('.').next()? {
        "caster" => Grant::Staff(Role::Caster),
        "referee" => Grant::Staff(Role::Referee),
        entrant => Grant::Entrant(entrant.parse().ok()?),
    };
    // The players of a single match share one link, so their entrants need no secret.
    let is_public = runner.metadata.is_match && matches!(grant, Grant::Entrant(_));
    // Hashes compare in constant time.
    (is_public || blake3::hash(create_token(runner, grant).as_bytes()) == blake3::hash(token.as_bytes()))
        .then_some(grant)
}

pub(super) fn create_qr_code(link: &str) -> QrCode {
    let code = qrcode::QrCode::new(link).expect("a link is far below a QR code's capacity");
    let mut path = String::new();
    for (y, row) in code.to_colors().chunks(code.width()).enumerate() {
        _ = write!(path, "M0 {y}.5");
        for run in row.chunk_by(PartialEq::eq) {
            _ = write!(path, "{}{}{}", run[0].select("h", "m"), run.len(), run[0].select("", " 0"));
        }
    }
    QrCode { size: code.width(), path }
}
