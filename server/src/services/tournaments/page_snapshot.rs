//! One immutable version of a tournament's page. Each encoding of it is computed once and shared.

use std::io::Write;
use std::sync::Arc;

use axum::body::Bytes;
use downstack_protocol::codec::WireFormat;
use downstack_tournaments::{TournamentPage, format_sets_csv, format_standings_csv};
use flate2::Compression;
use flate2::write::GzEncoder;
use tokio::sync::OnceCell;

use crate::error::ServiceResult;
use crate::platform::blocking::run_blocking;

#[derive(Clone, Copy)]
pub enum Document {
    Page,
    Results,
    StandingsCsv,
    SetsCsv,
}

#[derive(Default)]
struct Encodings {
    identity: OnceCell<Bytes>,
    gzip: OnceCell<Bytes>,
}

pub struct PageSnapshot {
    pub page: TournamentPage,
    /// Indexed by [`Document`].
    documents: [Encodings; 4],
}

impl PageSnapshot {
    pub(super) fn new(page: TournamentPage) -> Self {
        Self { page, documents: Default::default() }
    }

    pub async fn encode_document(
        self: &Arc<Self>,
        document: Document,
        is_gzipped: bool,
    ) -> ServiceResult<Bytes> {
        let (encodings, snapshot) = (&self.documents[document as usize], Arc::clone(self));
        let serialize = || run_blocking(move || Bytes::from(snapshot.serialize_document(document)));
        let bytes = encodings.identity.get_or_try_init(serialize).await?.clone();
        if !is_gzipped {
            return Ok(bytes);
        }
        Ok(encodings.gzip.get_or_try_init(|| run_blocking(move || compress_gzip(&bytes))).await?.clone())
    }

    fn serialize_document(&self, document: Document) -> Vec<u8> {
        match document {
            Document::Page => WireFormat::Json.encode(&self.page),
            Document::Results => WireFormat::Json.encode(&self.page.view),
            Document::StandingsCsv => format_standings_csv(&self.page.view).into(),
            Document::SetsCsv => format_sets_csv(&self.page.view).into(),
        }
    }
}

fn compress_gzip(bytes: &[u8]) -> Bytes {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to a Vec cannot fail").into()
}
