use downstack_core::online::Session;
use downstack_protocol::{ErrorCode, Join, ServerMessage};

#[test]
fn a_connection_times_out_before_its_welcome() {
    let reject = |session: &mut Session| {
        session.handle_message(100.0, ServerMessage::Error(ErrorCode::Unavailable.with_message("Try again.")))
    };
    let hide_and_show = |session: &mut Session| {
        session.set_hidden(50.0, true);
        session.set_hidden(100.0, false);
    };
    for last_event in [reject, hide_and_show, |_: &mut Session| {}] {
        let mut session = Session::new(Some(Join::default()));
        session.handle_connected(0.0);
        last_event(&mut session);
        session.advance_to(120.0);
        assert_eq!([3000.0, 5000.0].map(|now| session.is_connection_dead(now)), [false, true]);
    }
}
