//! Clients' operations on tournaments.

mod links;
mod live_tournament;
mod page_publisher;
mod page_snapshot;
mod registry;
mod runner;
mod webhooks;

use std::ops::Range;
use std::sync::Arc;

use axum::body::Bytes;
use downstack_engine::RuleError;
use downstack_protocol::ErrorCode::NotAllowed;
use downstack_protocol::http::{Account, PlayerId};
use downstack_rooms::room::{Identity, Room, SoloKind};
use downstack_tournaments::{
    ClaimLink, Command, CommandEffects, CommandRequest, CreateMatchRequest, CreateTournamentResponse, Grant,
    ImportOptions, ImportPreview, Input, Role, Settings, Tournament, TournamentLinks, TournamentLists,
    TournamentMembership, get_qualifier_rules, parse_entrant_list,
};

pub use self::live_tournament::LiveTournament;
pub use self::page_snapshot::Document;
pub use self::registry::TournamentRegistry;
pub use self::webhooks::WebhookSender;
use self::webhooks::{check_webhook_url, format_webhook_secret};
use super::accounts::make_invalid_token_error;
use super::database::flush_and_get_store;
use super::policy::PolicyService;
use super::quotas::Owner;
use super::rooms::{CreatedRoom, RoomRegistry};
use crate::error::ServiceResult;
use crate::platform::blocking::run_blocking;
use crate::platform::clock::get_unix_time_ms;
use crate::store::WriteQueue;

const MAX_ORIGIN_BYTES: usize = 200;

pub struct TournamentService {
    pub registry: Arc<TournamentRegistry>,
    rooms: Arc<RoomRegistry>,
    write_queue: Arc<WriteQueue>,
    policy: Arc<PolicyService>,
    webhook_origins: Vec<String>,
}

impl TournamentService {
    pub fn new(
        registry: Arc<TournamentRegistry>,
        rooms: Arc<RoomRegistry>,
        policy: Arc<PolicyService>,
        webhook_origins: Vec<String>,
    ) -> Self {
        Self { registry, write_queue: Arc::clone(&rooms.context.write_queue), rooms, policy, webhook_origins }
    }

    pub async fn create_tournament(
        &self,
        organiser: &Account,
        owner: Owner,
        settings: Settings,
    ) -> ServiceResult<CreateTournamentResponse> {
        let metadata = self.registry.create_tournament(organiser, owner, settings, None, None).await?;
        Ok(CreateTournamentResponse { id: metadata.id.clone(), webhook_secret: None })
    }

    pub async fn create_match(
        &self,
        organiser: &Account,
        owner: Owner,
        request: CreateMatchRequest,
    ) -> ServiceResult<CreateTournamentResponse> {
        request.webhook.iter().try_for_each(|url| check_webhook_url(&self.webhook_origins, url))?;
        let settings = request.to_settings()?;
        let metadata = self
            .registry
            .create_tournament(organiser, owner, settings, Some(request.players), request.webhook)
            .await?;
        Ok(CreateTournamentResponse {
            id: metadata.id.clone(),
            webhook_secret: format_webhook_secret(&metadata),
        })
    }

    pub async fn list_tournaments(&self, viewer: Option<PlayerId>) -> ServiceResult<TournamentLists> {
        let (store, mut lists) = (&self.write_queue.store, TournamentLists::default());
        if self.policy.current().public_rooms {
            lists.listed = store.tournament_logs().list_newest(None).await?;
        }
        if viewer.is_some() {
            lists.organised = store.tournament_logs().list_newest(viewer).await?;
        }
        Ok(lists)
    }

    pub async fn get_document(
        &self,
        id: &str,
        viewer: Option<PlayerId>,
        document: Document,
        is_gzipped: bool,
    ) -> ServiceResult<Bytes> {
        let tournament = self.registry.load_tournament(id).await?;
        let snapshot = match document {
            Document::Page => tournament.get_page(viewer).await?,
            _ => tournament.get_durable_page(viewer).await?,
        };
        snapshot.encode_document(document, is_gzipped).await
    }

    /// An admin who lacks the role for the command, and may take the tournament over, does so.
    pub async fn run_command(
        &self,
        id: &str,
        account: &Account,
        request: CommandRequest,
        is_dry_run: bool,
    ) -> ServiceResult<CommandEffects> {
        let tournament = self.registry.load_tournament(id).await?;
        let create_input = |takes_over| Input::Command {
            account: account.clone(),
            request: request.clone(),
            is_dry_run,
            takes_over,
        };
        let response = match tournament.handle_input(create_input(false)).await {
            Err(error) if error.has_code(NotAllowed) && self.can_take_over(&tournament, account).await? => {
                tournament.handle_input(create_input(true)).await
            }
            response => response,
        };
        Ok(response?.expect("a command has a response"))
    }

    pub async fn import_entrants(
        &self,
        id: &str,
        account: &Account,
        file: Bytes,
        options: ImportOptions,
        is_dry_run: bool,
    ) -> ServiceResult<ImportPreview> {
        self.load_as_organiser(id, account.id).await?;
        let preview = run_blocking(move || parse_entrant_list(&file, options)).await??;
        let command =
            Command::AddEntrants { entrants: preview.entrants.iter().cloned().map(Into::into).collect() };
        self.run_command(id, account, CommandRequest::Command(command), is_dry_run).await?;
        Ok(preview)
    }

    pub async fn get_membership(&self, id: &str, account: &Account) -> ServiceResult<TournamentMembership> {
        let (tournament, player) = (self.registry.load_tournament(id).await?, account.id);
        // The rest of the response must not depend on the database.
        let can_take_over = self.can_take_over(&tournament, account).await.unwrap_or(false);
        let build_membership = move |tournament: &Tournament| {
            let role = tournament.find_role(player);
            TournamentMembership {
                role,
                entrant: tournament.find_entrant_by_player(player),
                staff: if role == Some(Role::Organiser) { tournament.list_staff() } else { Vec::new() },
                now: get_unix_time_ms(),
                can_take_over,
            }
        };
        tournament.read(build_membership).await
    }

    pub async fn redeem_token(
        &self,
        id: &str,
        account: &Account,
        token: String,
    ) -> ServiceResult<TournamentMembership> {
        let tournament = self.registry.load_tournament(id).await?;
        let grant = tournament.run_job(move |runner| links::verify_token(runner, &token)).await?;
        tournament
            .handle_input(Input::Redeem(account.clone(), grant.ok_or_else(make_invalid_token_error)?))
            .await?;
        self.get_membership(id, account).await
    }

    pub async fn take_over_tournament(
        &self,
        id: &str,
        account: &Account,
    ) -> ServiceResult<TournamentMembership> {
        let tournament = self.registry.load_tournament(id).await?;
        if !is_organiser(&tournament, account.id).await? {
            if !self.can_take_over(&tournament, account).await? {
                let message = "Only an admin can take a tournament over, and only once its organiser's account is deleted.";
                return Err(NotAllowed.with_message(message).into());
            }
            tournament.handle_input(Input::TakeOver(account.clone())).await?;
        }
        self.get_membership(id, account).await
    }

    /// Whether `account` is an admin, and the organiser's account has been deleted.
    async fn can_take_over(&self, tournament: &LiveTournament, account: &Account) -> ServiceResult<bool> {
        let staff =
            if account.is_admin { tournament.read(Tournament::list_staff).await? } else { Vec::new() };
        let Some(organiser) =
            staff.iter().find(|member| member.role == Role::Organiser && member.player != account.id)
        else {
            return Ok(false);
        };
        let store = flush_and_get_store(&self.write_queue).await?;
        Ok(store.players().find_by_id(organiser.player).await?.is_none())
    }

    async fn load_as_organiser(&self, id: &str, player: PlayerId) -> ServiceResult<Arc<LiveTournament>> {
        let tournament = self.registry.load_tournament(id).await?;
        if !is_organiser(&tournament, player).await? {
            return Err(NotAllowed.with_message("Only the organiser can do that.").into());
        }
        Ok(tournament)
    }

    /// Each link starts with `origin`. `rows` selects from the unclaimed entrants.
    pub async fn list_links(
        &self,
        id: &str,
        player: PlayerId,
        origin: &str,
        rows: Range<i64>,
    ) -> ServiceResult<TournamentLinks> {
        let tournament = self.load_as_organiser(id, player).await?;
        RuleError::check_range("origin", origin.len(), 1..=MAX_ORIGIN_BYTES)?;
        let (snapshot, page_url) =
            (tournament.get_page(Some(player)).await?, format!("{}/t/{id}", origin.trim_end_matches('/')));
        let format_links = tournament.run_job(move |runner| {
            let format_link = |grant| format!("{page_url}#{}", links::create_token(runner, grant));
            let unclaimed = snapshot
                .page
                .view
                .entrants
                .iter()
                .filter(|entrant| !entrant.is_claimed && entrant.bot.is_none());
            let selected = unclaimed.take(rows.end as usize).skip(rows.start as usize);
            let claims: Vec<_> = selected
                .map(|entrant| (entrant.id, entrant.name.clone(), format_link(Grant::Entrant(entrant.id))))
                .collect();
            ([Role::Referee, Role::Caster].map(|role| format_link(Grant::Staff(role))), claims)
        });
        let ([referee, caster], claims) = format_links.await?;
        let add_qr_code = |(entrant, name, link): (_, _, String)| ClaimLink {
            entrant,
            name,
            qr: links::create_qr_code(&link),
            link,
        };
        Ok(TournamentLinks {
            referee,
            caster,
            claims: run_blocking(move || claims.into_iter().map(add_qr_code).collect()).await?,
        })
    }

    pub async fn seed_by_rating(&self, id: &str, account: Account) -> ServiceResult<()> {
        let tournament = self.load_as_organiser(id, account.id).await?;
        let (claims, ruleset) = tournament
            .read(|tournament| (Vec::from_iter(tournament.claims()), tournament.settings().rules.ruleset))
            .await?;
        let mut ratings = Vec::new();
        for (entrant, player) in claims {
            let (skill, set_count) =
                self.write_queue.store.ratings().load_skill(player, ruleset, get_unix_time_ms()).await?;
            ratings.extend((set_count > 0).then_some((entrant, skill.rating.round() as i64)));
        }
        tournament.handle_input(Input::SeedByRating(account, ratings)).await.map(drop)
    }

    /// Opens a solo room whose games count for the caller's seed.
    pub async fn create_qualifier_room(
        &self,
        id: &str,
        account: &Account,
        owner: &Owner,
    ) -> ServiceResult<CreatedRoom> {
        let (tournament, player) = (self.registry.load_tournament(id).await?, account.id);
        let rules = tournament
            .read(move |tournament| get_qualifier_rules(tournament, player, get_unix_time_ms()))
            .await??;
        let kind = SoloKind::Qualifier(tournament.id.clone());
        let create_room =
            |now, code, seed| Room::new_solo(now, code, rules, seed, Identity::from(account), kind);
        let room =
            self.rooms.register_room(tournament.create_qualifier_handler(player), owner, create_room)?;
        Ok(self.rooms.wait_until_journalled(&room).await)
    }
}

async fn is_organiser(tournament: &LiveTournament, player: PlayerId) -> ServiceResult<bool> {
    tournament.read(move |tournament| tournament.find_role(player) == Some(Role::Organiser)).await
}
