//! Whether anybody could answer: a page is open, or a desk is attached.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use sayso_protocol::SessionId;
use tokio::time::Instant;

use crate::lock;

/// Longer than a page takes to reload or to reconnect.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Presence(Arc<Mutex<Places>>);

type Places = HashMap<Seat, Place>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Seat {
    Page,
    /// On a machine that has this one as a host.
    DistantPage,
    Desk(SessionId),
}

#[derive(Default)]
struct Place {
    present: usize,
    left_at: Option<Instant>,
}

/// A page counts as open while this lives.
pub struct OpenPage(Presence, Seat);

impl Presence {
    pub fn open_page(&self, is_distant: bool) -> OpenPage {
        let seat = if is_distant { Seat::DistantPage } else { Seat::Page };
        self.change(seat.clone(), |pages| pages + 1);
        OpenPage(self.clone(), seat)
    }

    /// Pages that were open on an earlier daemon get time to find this one.
    pub fn expect_pages(&self) {
        drop(self.open_page(false));
    }

    pub fn set_desks(&self, session: &SessionId, desks: usize) {
        self.change(Seat::Desk(session.clone()), |_| desks);
    }

    pub fn has_desk(&self, session: Option<&SessionId>) -> bool {
        session.is_some_and(|id| lock(&self.0).get(&Seat::Desk(id.clone())).is_some_and(|place| place.present > 0))
    }

    /// Hosts are told only of these, or two machines that follow each other would attend each other for ever.
    pub fn has_own_page(&self) -> bool {
        self.is_taken(Seat::Page)
    }

    pub fn is_attended(&self, session: Option<&SessionId>) -> bool {
        let mut seats = [Seat::Page, Seat::DistantPage].into_iter().chain(session.cloned().map(Seat::Desk));
        seats.any(|seat| self.is_taken(seat))
    }

    fn is_taken(&self, seat: Seat) -> bool {
        let taken = |place: &Place| place.present > 0 || place.left_at.is_some_and(|left| left.elapsed() < GRACE);
        lock(&self.0).get(&seat).is_some_and(taken)
    }

    fn change(&self, seat: Seat, count: impl FnOnce(usize) -> usize) {
        let mut places = lock(&self.0);
        let place = places.entry(seat).or_default();
        let now_present = count(place.present);
        if now_present < place.present {
            place.left_at = Some(Instant::now());
        }
        place.present = now_present;
    }
}

impl Drop for OpenPage {
    fn drop(&mut self) {
        self.0.change(self.1.clone(), |pages| pages.saturating_sub(1));
    }
}

#[test]
fn a_distant_page_attends_and_is_not_passed_on() {
    let presence = Presence::default();
    let _page = presence.open_page(true);
    assert!(presence.is_attended(None) && !presence.has_own_page());
}
