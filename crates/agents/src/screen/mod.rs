//! Reading dialogs, menus and input boxes from a screen. Nothing here touches a socket.

pub mod composer;
pub mod cursor_list;
pub mod menus;
pub mod reader;
pub mod reading;
pub mod showings;
