//! Putting the daemon's parts together. Each is made after those that it holds, so none holds another in a circle.

use std::sync::Arc;

use anyhow::Result;

use crate::{
    Daemon, LiveConfig,
    access::Access,
    api::port::Port,
    asks::Asks,
    board::{Board, hosts::Hosts},
    checkpoints::Checkpoints,
    ci::Watches,
    config::Settings,
    finishing::Finishing,
    gate::{Calls, Gate, LocalDisk, Promises},
    notify::Outlets,
    sessions::{Captions, Chats, Outbox, Roster, Sessions, Site, Supervisors},
    store::Store,
    timeline::Timelines,
};

pub fn assemble(store: &Store, site: Arc<Site>, live: LiveConfig, port: Arc<Port>) -> Result<Daemon> {
    let board = Arc::new(Board::new(store.clone()));
    let settings = Arc::new(Settings::new(live, board.clone()));
    let roster = Arc::new(Roster::load(store.clone(), board.clone())?);
    let supervisors = Arc::new(Supervisors::default());
    let asks = Arc::new(Asks::load(store.clone(), board.clone(), supervisors.clone())?);
    let outbox = Arc::new(Outbox::load(store.clone(), roster.clone(), supervisors.clone())?);
    let watches =
        Arc::new(Watches::new(store.clone(), board.clone(), roster.clone(), supervisors.clone(), outbox.clone()));
    let gate = Arc::new(Gate {
        site: site.clone(),
        settings: settings.clone(),
        board: board.clone(),
        roster: roster.clone(),
        supervisors: supervisors.clone(),
        asks: asks.clone(),
        watches: watches.clone(),
        calls: Calls::new(store.clone(), asks.clone(), site.paths.clone()),
        promises: Promises::new(store.clone(), settings.clone()),
        disk: LocalDisk::new(site.paths.clone()),
        checkpoints: Arc::new(Checkpoints::new(&site.paths)),
        undoing: Default::default(),
        answering: Default::default(),
        store: store.clone(),
        ceilings: Default::default(),
        dropped_ms: Default::default(),
    });
    let chats = Arc::new(Chats::new(site.clone(), roster.clone()));
    let captions = Arc::new(Captions::new(roster.clone(), chats.clone(), site.paths.clone()));
    let timelines =
        Arc::new(Timelines { gate: gate.clone(), chats: chats.clone(), site: site.clone(), store: store.clone() });
    let finishing = Arc::new(Finishing {
        gate: gate.clone(),
        site: site.clone(),
        timelines: timelines.clone(),
        watches: watches.clone(),
        repositories: Default::default(),
    });
    let sessions = Arc::new(Sessions {
        site,
        roster,
        supervisors,
        outbox,
        asks: asks.clone(),
        settings: settings.clone(),
        gate: gate.clone(),
    });
    let (access, hosts) = (Access::new(store.clone()), Arc::new(Hosts::new(store.clone(), board.clone())));
    Ok(Daemon {
        outlets: Arc::new(Outlets::new(store.clone(), board.clone(), settings.clone(), port.clone())),
        port,
        settings,
        access,
        board,
        hosts,
        asks,
        gate,
        sessions,
        chats,
        captions,
        timelines,
        finishing,
        watches,
        stop: Default::default(),
    })
}
