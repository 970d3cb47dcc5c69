use serde_json::json;

use super::fixture::Cluster;

#[tokio::test]
async fn proxied_socket_receives_going_away_when_either_node_stops() {
    let cluster = Cluster::start().await;
    // The first node is alone when the room opens, so it owns the room.
    let owner = cluster.start_node().await;
    let code = owner.server.create_room(json!({})).await;
    let (stopped_proxy, running_proxy) = tokio::join!(cluster.start_node(), cluster.start_node());
    let (mut first_socket, _) = stopped_proxy.server.join_room(&code, "Maple").await;
    let (mut second_socket, _) = running_proxy.server.join_room(&code, "Birch").await;

    stopped_proxy.send_signal("TERM");
    assert_eq!(first_socket.skip_to_close_code().await, 1001);
    second_socket.send(json!({"ping": 7})).await;
    assert_eq!(second_socket.receive_message("pong").await["ping"], 7);

    owner.send_signal("TERM");
    assert_eq!(second_socket.skip_to_close_code().await, 1001);
}
