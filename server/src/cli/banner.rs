//! The server's start-up message on standard output.

use std::io::{IsTerminal, Write};

use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;

/// Unlike `println!`, it does not stop the server if standard output is closed.
macro_rules! print_line {
    ($($arguments:tt)*) => { _ = writeln!(std::io::stdout(), $($arguments)*) };
}

pub fn print_banner(local_origin: &str, lan_origins: &[String], invite_origin: Option<&str>, storage: &str) {
    print_line!("Downstack is running.\n  On this computer:  {local_origin}");
    lan_origins.iter().for_each(|origin| print_line!("  On your network:   {origin}"));
    if lan_origins.is_empty() {
        print_line!("  No other computer can reach this address.");
    }
    print_line!("  Data is kept in:   {storage}");
    let qr_origin = invite_origin.filter(|_| std::io::stdout().is_terminal());
    if let Some(code) = qr_origin.and_then(|origin| QrCode::new(origin).ok()) {
        // Black on white whatever the terminal's colours, since not every scanner reads an inverted code.
        for row in code.render::<Dense1x2>().build().lines() {
            print_line!("  \x1b[38;5;16;48;5;231m{row}\x1b[0m");
        }
    }
}

pub fn print_admin_link(local_origin: &str, token: &str) {
    print_line!("To become its admin, open this link. It works once.\n  {local_origin}/admin#{token}");
}
