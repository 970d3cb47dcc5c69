//! The OpenAPI document, made from the same definitions as the routes.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use utoipa::OpenApi;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, RefOr, ResponseBuilder};

use super::ErrorResponse;
use super::routes::Routes;
use crate::services::AppState;

// The server's URL is relative to this document's, so it includes any path prefix that a proxy strips.
#[derive(OpenApi)]
#[openapi(info(title = "Downstack"), servers((url = "../..", description = "The server that serves this document")), components(schemas(ErrorResponse)))]
struct BaseDocument;

pub fn add_openapi_document(api: Routes) -> Router<Arc<AppState>> {
    let (router, mut document) = Routes::with_openapi(BaseDocument::openapi()).merge(api).split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("session", bearer);
    let error_response = ResponseBuilder::new()
        .description("An error")
        .content("application/json", Content::new(Some(Ref::from_schema_name("Refused"))))
        .build();
    for item in document.paths.paths.values_mut() {
        for (operation, is_write) in [
            (&mut item.get, false),
            (&mut item.post, true),
            (&mut item.put, true),
            (&mut item.patch, true),
            (&mut item.delete, true),
        ] {
            if let Some(operation) = operation {
                describe_success(operation, is_write);
                operation.responses.responses.insert("default".into(), error_response.clone().into());
            }
        }
    }
    let json = Bytes::from(document.to_json().expect("the document is plain data"));
    router.route("/api/v1/openapi.json", get(async || ([(CONTENT_TYPE, "application/json")], json)))
}

/// OpenAPI requires a description of each response, which utoipa omits if it is empty. A write also gets a 202.
fn describe_success(operation: &mut Operation, is_write: bool) {
    let responses = &mut operation.responses.responses;
    let Some(RefOr::T(success)) = responses.get_mut("200") else { return };
    if success.description.is_empty() {
        success.description = if is_write { "The change is stored" } else { "Success" }.into();
    }
    if is_write {
        let mut accepted = success.clone();
        accepted.description = "The change has taken effect, but is not stored yet".into();
        responses.insert("202".into(), accepted.into());
    }
}
