use downstack_engine::Ruleset;
use downstack_testkit::{Server, collect_column, expect_string, wait_for_some};
use serde_json::{Value, json};

use super::fixture::Cluster;
use crate::harness::{Store, TokenPurpose, build_marathon_request};
use crate::ranked::start_ranked_set_on_servers;

#[tokio::test]
async fn every_node_serves_the_same_state() {
    let mut cluster = Cluster::start().await;
    let nodes = cluster.start_three_nodes().await;
    let [a, b, c] = nodes.each_ref().map(|node| node.server);
    let (maple, birch, admin) =
        (a.create_session("Maple").await, b.create_session("Birch").await, c.register_player("Admin").await);
    let ticket = Store::open(&cluster.postgres.url())
        .await
        .unwrap()
        .one_time_tokens()
        .issue_token(TokenPurpose::GrantAdmin)
        .await
        .unwrap();
    a.expect_success("admin/claim", &admin, json!({"ticket": ticket})).await;

    // Matchmaking, and the resulting match notifications.
    let mut notification_socket = c.open_socket("calls", None).await;
    notification_socket.send(json!({"join": {"session": maple}})).await;
    assert_eq!(notification_socket.receive_message("calls").await, json!([]));
    let ([mut leaver, mut winner], code) = start_ranked_set_on_servers([a, b], [&maple, &birch]).await;
    while notification_socket.receive_message("calls").await[0]["code"] != code {}
    assert_eq!(
        collect_column(&c.expect_success("me/calls", &birch, Value::Null).await, "code"),
        json!([code])
    );
    let game = expect_string(&winner.receive_message("game").await["id"]);
    leaver.send(json!("leave")).await;
    winner.receive_message("verdict").await;
    assert_eq!(c.get_json(&format!("games/{game}")).await["id"], game);

    // Starting a challenge on another node still makes the running game unranked.
    let (mut solo, code) = a.start_solo_game(&maple, build_marathon_request(Ruleset::Modern)).await;
    solo.drop_pieces(2).await;
    let challenge = b.expect_success("challenges", &maple, json!({"room": code})).await;
    c.start_solo_game(&birch, json!({"challenge": challenge["id"]})).await;
    assert_eq!(solo.receive_message("room").await["occasion"]["solo"]["unranked"], "known_pieces");

    // Listings include every node.
    let code = a.create_room(json!({"public": true})).await;
    let ((mut host, _), (mut guest, _)) =
        (b.join_room_as(&code, &maple).await, c.join_room_as(&code, &birch).await);
    assert_eq!(collect_column(&c.get_json("rooms").await, "players"), json!([["Maple", "Birch"]]));
    assert_eq!(
        collect_column(&b.expect_success("admin/players", &admin, Value::Null).await, "name"),
        json!(["Birch", "Maple"])
    );
    let load = c.expect_success("admin/load", &admin, Value::Null).await;
    assert!(collect_column(&load["rooms"], "code").as_array().unwrap().contains(&json!(code)));
    assert_eq!(b.expect_error_code("rooms/123456789", "", Value::Null).await, "unknown_room");
    assert_eq!(b.expect_error_code("tournaments/abc", "", Value::Null).await, "not_found");
    assert_eq!(
        b.open_socket("watch=123456789", None).await.receive_message("error").await["code"],
        "unknown_room"
    );

    let addresses = collect_column(&load["nodes"], "address");
    let internal_listeners =
        addresses.as_array().unwrap().iter().map(|address| Server(expect_string(address).parse().unwrap()));
    assert_eq!(internal_listeners.clone().count(), 3);
    for internal_listener in internal_listeners {
        assert_eq!(internal_listener.expect_error_code("rooms", "", Value::Null).await, "not_allowed");
    }

    // Changes made while NATS is down reach the room's node after it restarts.
    cluster.nats.kill();
    let mut spectator = b.open_socket(&format!("watch={code}"), None).await;
    assert_eq!(spectator.receive_message("room").await["code"], code);
    c.expect_success("PUT admin/policy", &admin, json!({"chat": false, "public_rooms": true})).await;
    b.expect_success(
        &format!("admin/players/{}", b.get_player_id(&birch).await),
        &admin,
        json!({"ban": true}),
    )
    .await;
    c.expect_success("DELETE sessions", &maple, Value::Null).await;
    cluster.nats.resume().await;
    guest.read_to_end().await;
    host.read_to_end().await;
    wait_for_some("the policy", async || {
        (a.get_json("server").await["policy"]["chat"] == false).then_some(())
    })
    .await;
}
