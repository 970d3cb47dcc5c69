//! PostgreSQL's URL parameters, encodings, certificates and poolers, and schema changes under a running server.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;
use std::process::Command;

use downstack_engine::Ruleset;
use downstack_testkit::{PASSWORD, Postgres, wait_until};
use serde_json::{Value, json};
use tokio::net::UnixStream;

use crate::databases::run_sql;
use crate::harness::{
    EXECUTABLE, Store, build_marathon_request, run_failing_command, start_process, start_server_with_database,
};

#[test]
fn unknown_url_parameter_is_rejected_by_name_without_its_value() {
    let error =
        run_failing_command(&["--database", "postgres://user:hunter2@127.0.0.1:1/db?ssl_mode=hunter3"]);
    assert!(error.contains(r#"unknown parameter "ssl_mode""#) && !error.contains("hunter"), "{error}");
}

#[tokio::test]
async fn latin1_database_is_rejected_at_startup_with_a_suggested_fix() {
    let postgres = Postgres::start();
    run_sql(&postgres.url(), "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0").await;
    let error = run_failing_command(&["--database", &postgres.url().replace("/postgres?", "/latin?")]);
    assert!(error.contains("LATIN1") && error.contains("ENCODING 'UTF8'"), "{error}");
}

#[tokio::test]
async fn cached_statements_survive_a_newer_nodes_migration() {
    let postgres = Postgres::start();
    let server = start_server_with_database(&postgres.url()).await;
    let token = server.register_player("Maple").await;
    let (player, game_id) = (
        server.get_player_id(&token).await,
        server.play_solo_game(&token, build_marathon_request(Ruleset::Modern), 1).await,
    );
    let send_requests = async || {
        for path in
            [format!("players/{player}"), format!("players/{player}/games"), format!("games/{game_id}")]
        {
            server.expect_success(&path, &token, Value::Null).await;
        }
        server.expect_success("sessions", "", json!({"name": "Maple", "password": PASSWORD})).await;
    };
    send_requests().await;
    for table in ["players", "sessions", "games", "game_players", "rivalries", "bests", "ratings"] {
        run_sql(
            &postgres.url(),
            &format!("ALTER TABLE {table} ADD COLUMN added_{table} BIGINT NOT NULL DEFAULT 0"),
        )
        .await;
    }
    send_requests().await;
}

/// Writes `NAME.crt` and `NAME.key` for a new authority, or for a server whose certificate `issuer` signs.
fn create_certificate(directory: &Path, name: &str, issuer: Option<&str>) {
    let mut arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN={name} \
         -keyout {name}.key -out {name}.crt"
    );
    if let Some(issuer) = issuer {
        arguments += &format!(
            " -CA {issuer}.crt -CAkey {issuer}.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost"
        );
    }
    let output =
        Command::new("openssl").args(arguments.split_whitespace()).current_dir(directory).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[tokio::test]
async fn a_root_certificate_is_verified_under_sslmode_require_and_system_roots_are_trusted() {
    let postgres = Postgres::start();
    let directory = postgres.socket_directory();
    for (name, issuer) in [("authority", None), ("other", None), ("server", Some("authority"))] {
        create_certificate(directory, name, issuer);
    }
    let get_path = |name: &str| directory.join(name).display().to_string();
    chown(get_path("server.key"), Some(directory.metadata().unwrap().uid()), None).unwrap();
    std::fs::set_permissions(get_path("server.key"), PermissionsExt::from_mode(0o600)).unwrap();
    postgres.set_running(false);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    postgres.start_with_options(&format!(
        "-c listen_addresses=127.0.0.1 -c port={port} -c ssl=on -c ssl_cert_file={} -c ssl_key_file={}",
        get_path("server.crt"),
        get_path("server.key")
    ));

    let format_url =
        |query: &str| format!("postgres://downstack@localhost:{port}/postgres?hostaddr=127.0.0.1&{query}");
    let open_with_root = async |name| {
        Store::open(&format_url(&format!("sslmode=require&sslrootcert={}", get_path(name)))).await
    };
    open_with_root("authority.crt").await.unwrap();
    let error =
        open_with_root("other.crt").await.err().expect("the certificate has another issuer").to_string();
    assert!(error.contains("UnknownIssuer"), "{error}");

    let mut command = Command::new(EXECUTABLE);
    command.args(["admin-link", "--database", &format_url("sslmode=verify-full")]);
    let output = command.env("SSL_CERT_FILE", get_path("authority.crt")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[tokio::test]
async fn a_server_runs_through_pgbouncer_with_its_default_settings() {
    let postgres = Postgres::start();
    let directory = postgres.socket_directory();
    let settings = format!(
        "[databases]\npostgres = host={0} user=downstack\n[pgbouncer]\nunix_socket_dir = {0}\nauth_type = any\n",
        directory.display()
    );
    std::fs::write(directory.join("pgbouncer.ini"), settings).unwrap();
    let mut command = tokio::process::Command::new("pgbouncer");
    command.uid(directory.metadata().unwrap().uid());
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let _pooler = command
        .args(["-q", "pgbouncer.ini"])
        .env("PATH", path)
        .current_dir(directory)
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    wait_until(
        "PgBouncer to listen",
        async || UnixStream::connect(directory.join(".s.PGSQL.6432")).await,
        Result::is_ok,
    )
    .await
    .unwrap();

    let process = start_process(&["--database", &format!("{}&port=6432", postgres.url())]).await;
    let token = process.server.create_session("Maple").await;
    let game_id = process.server.play_solo_game(&token, build_marathon_request(Ruleset::Modern), 1).await;
    assert_eq!(process.server.get_json("leaders?ruleset=modern").await[0]["id"], game_id);
}
