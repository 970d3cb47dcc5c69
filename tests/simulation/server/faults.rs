//! Single faults, scripted against the simulated server.

use downstack::platform::simulation;
use downstack_protocol::{ClientMessage, ServerMessage};
use serde_json::{Value, json};

use super::client::Client;
use super::network::{Socket, send_request};
use super::simulation::Simulation;

/// Runs `scenario` with three clients that have sessions.
fn run_scenario(scenario: impl AsyncFnOnce(&Simulation, &[Client; 3])) {
    let simulation = Simulation::new(0);
    let clients = [0, 1, 2].map(|number| Client::new(&simulation, number));
    simulation.run(async {
        for client in &clients {
            client.create_session().await;
        }
        scenario(&simulation, &clients).await;
    });
}

/// Starts a final between the last two clients, and returns its path.
async fn start_final([organiser, entrants @ ..]: &[Client<'_>; 3], delay_seconds: u32) -> String {
    let settings = json!({"name": "Cup", "format": "single", "sign_up": true, "ready_seconds": 20, "delay_seconds": delay_seconds});
    let path =
        format!("tournaments/{}", organiser.write_until_stored("POST tournaments", settings, "id").await);
    for entrant in entrants {
        entrant.write_until_stored(&format!("POST {path}/commands"), json!("sign_up"), "summary").await;
    }
    organiser.write_until_stored(&format!("POST {path}/start"), json!({}), "summary").await;
    path
}

async fn read_status(client: &Client<'_>, path: &str, token: &str) -> Value {
    client.read_json(path, token).await["status"].take()
}

fn step_wall_clock(step_ms: i64) {
    simulation::with_environment(|environment| environment.unix_ms += step_ms);
}

#[test]
fn a_freeze_past_the_ready_deadline_forfeits_nobody() {
    run_scenario(async |simulation, clients| {
        let path = start_final(clients, 0).await;
        simulation.freeze(30_000).await;
        simulation.sleep(10_000).await;
        assert_eq!(read_status(&clients[0], &path, "").await, "playing");
        simulation.sleep(15_000).await;
        assert_eq!(read_status(&clients[0], &path, "").await, "finished");
    });
}

#[test]
fn a_freeze_does_not_expire_a_ranked_offer() {
    run_scenario(async |simulation, [first, second, _]| {
        let mut sockets =
            [Socket::open(first, "queue=modern").await, Socket::open(second, "queue=modern").await];
        let read_queue_status = async |socket: &mut Socket<'_>| loop {
            for message in socket.receive().await.expect("the socket stays open") {
                if let ServerMessage::Queue(status) = message
                    && json!(status).get("waiting").is_none()
                {
                    return json!(status);
                }
            }
        };
        for (socket, client) in sockets.iter_mut().zip([first, second]) {
            socket.send(&ClientMessage::Join(client.create_join()));
        }
        let [one, other] = &mut sockets;
        futures_util::future::join(read_queue_status(one), read_queue_status(other)).await;
        simulation.freeze(30_000).await;
        simulation.sleep(2000).await;
        one.send(&ClientMessage::Ready(true));
        assert_eq!(read_queue_status(one).await, "confirmed");
    });
}

#[test]
fn a_broadcast_delay_holds_when_the_wall_clock_steps_in_either_direction() {
    for (step_ms, restarts) in
        [(3_600_000, false), (-3_600_000, false), (3_600_000, true), (-3_600_000, true)]
    {
        run_scenario(async |simulation, clients| {
            let (path, organiser) = (start_final(clients, 60).await, &clients[0]);
            // Across a restart, a step forward can be told from downtime only if a later change has recorded it.
            step_wall_clock(if restarts { step_ms } else { 0 });
            let winner = json!({"winner": clients[1].name});
            organiser
                .write_until_stored(
                    &format!("POST {path}/commands"),
                    json!({"hold": {"set": 1, "is_held": true}}),
                    "summary",
                )
                .await;
            organiser.write_until_stored(&format!("PUT {path}/sets/1/result"), winner, "summary").await;
            simulation.sleep(61_000).await;
            assert_eq!(read_status(organiser, &path, "").await, "finished");

            organiser.write_until_stored(&format!("POST {path}/commands"), json!("undo"), "summary").await;
            if restarts {
                simulation.stop_server(true).await;
                simulation.start_server();
            } else {
                step_wall_clock(step_ms);
            }
            simulation.sleep(50_000).await;
            assert_eq!(
                read_status(organiser, &path, "").await,
                "finished",
                "revealed early after {step_ms} ms"
            );
            simulation.sleep(15_000).await;
            assert_eq!(read_status(organiser, &path, "").await, "playing", "still hidden after {step_ms} ms");
        });
    }
}

#[test]
fn a_writer_that_panics_is_restarted_and_one_that_keeps_panicking_fails_readiness() {
    run_scenario(async |simulation, [client, ..]| {
        let read_readiness = async || send_request(client, "GET /readyz", "", "").await.unwrap().0;
        simulation.get_injector().request_panic("writer");
        simulation.sleep(1000).await;
        assert!(client.try_write("POST rooms", &json!({})).await.is_some());
        assert_eq!(read_readiness().await, 200);

        simulation.get_injector().request_panic("writer");
        simulation.sleep(200).await;
        assert_eq!(read_readiness().await, 503);
        simulation.sleep(11_000).await;
        assert_eq!(read_readiness().await, 200);
    });
}

#[test]
fn a_tournament_whose_task_panics_still_schedules_its_sets() {
    run_scenario(async |simulation, clients| {
        let path = start_final(clients, 0).await;
        simulation.sleep(1000).await;
        let read_room_code =
            async || clients[1].read_json("me/calls", clients[1].token()).await[0]["code"].take();
        let first_code = read_room_code().await;
        simulation.get_injector().request_panic("tournament");
        simulation.sleep(200).await;
        let restart = json!({"set_score": {"set": 1, "wins": [1, 0]}});
        clients[0].write_until_stored(&format!("POST {path}/commands"), restart, "summary").await;
        simulation.sleep(2000).await;
        let second_code = read_room_code().await;
        assert!(second_code.is_string() && second_code != first_code, "{first_code} became {second_code}");
    });
}

#[test]
fn a_tournament_that_cannot_be_loaded_at_the_start_keeps_its_room_until_it_can() {
    run_scenario(async |simulation, clients| {
        start_final(clients, 0).await;
        simulation.sleep(1000).await;
        let read_calls = async || clients[1].read_json("me/calls", clients[1].token()).await;
        let calls = read_calls().await;
        for _ in 0..2 {
            simulation.stop_server(true).await;
            simulation.invariants.execute_sql("ALTER TABLE tournament_steps RENAME TO unreadable_steps");
            simulation.start_server();
            simulation.sleep(1000).await;
            assert_eq!(read_calls().await, json!([]));
            simulation.invariants.execute_sql("ALTER TABLE unreadable_steps RENAME TO tournament_steps");
        }
        simulation.sleep(3000).await;
        assert_eq!(read_calls().await, calls);
        assert!(calls[0]["code"].is_string());
    });
}
