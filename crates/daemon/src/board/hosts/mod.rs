//! The links to other machines. Each keeps its own daemon and ledger; this one mirrors them, and passes calls on.

mod follow;
mod gather;
mod link;
mod relay;
mod ssh;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use link::{Link, Pipe};
pub use link::{Speaker, greeting};
pub use relay::Relayed;
use sayso_protocol::{ErrorCode, Host, HostSettings, HostState, Refusal};
pub use ssh::{RELAYED_VARIABLE, SshUse, ssh_command, ssh_failure};
use tokio::task::AbortHandle;

use super::{Board, MAX_HOST_BYTES};
use crate::{lock, store::Store};

pub struct Hosts {
    store: Store,
    board: Arc<Board>,
    followed: Mutex<ByName>,
}

type ByName = BTreeMap<String, Followed>;

struct Followed {
    settings: HostSettings,
    /// The link, while the host is connected.
    link: Option<Link>,
    follower: AbortHandle,
}

impl Drop for Followed {
    fn drop(&mut self) {
        self.follower.abort();
    }
}

impl Hosts {
    pub fn new(store: Store, board: Arc<Board>) -> Self {
        Self { store, board, followed: Mutex::default() }
    }

    pub fn follow_saved(self: &Arc<Self>) -> anyhow::Result<()> {
        let mut followed = lock(&self.followed);
        self.store.hosts()?.into_iter().for_each(|settings| self.follow(&mut followed, settings, None));
        Ok(())
    }

    pub fn settings(&self, name: &str) -> Result<HostSettings, Refusal> {
        Ok(lock(&self.followed).get(name).ok_or_else(|| no_host(name))?.settings.clone())
    }

    /// Keeps a host only if it answers. Adding one again renews its settings.
    pub async fn add(self: &Arc<Self>, settings: HostSettings) -> Result<Host, Refusal> {
        ssh::check(&settings)?;
        check_name_is_free(&lock(&self.followed), &settings)?;
        let name = settings.name.clone();
        let not_added = |why| Refusal::new(ErrorCode::Unreachable, format!("{name} is not added: {why}"));
        let pipe = Pipe::open(&settings).await.map_err(not_added)?;
        {
            let mut followed = lock(&self.followed);
            check_name_is_free(&followed, &settings)?;
            self.store.save_host(&settings).map_err(Refusal::internal)?;
            self.follow(&mut followed, settings, Some(pipe));
        }
        self.after_first_try(&name).await
    }

    /// Stops following a host, whose sessions go on.
    pub fn remove(&self, name: &str) -> Result<(), Refusal> {
        let mut followed = lock(&self.followed);
        followed.get(name).ok_or_else(|| no_host(name))?;
        self.store.remove_host(name).map_err(Refusal::internal)?;
        followed.remove(name);
        self.board.remove_mirror(name);
        Ok(())
    }

    fn follow(self: &Arc<Self>, followed: &mut ByName, settings: HostSettings, pipe: Option<Pipe>) {
        let follower = tokio::spawn(follow::run(self.clone(), settings.clone(), pipe)).abort_handle();
        self.board.add_mirror(&settings);
        followed.insert(settings.name.clone(), Followed { settings, link: None, follower });
    }

    async fn after_first_try(&self, name: &str) -> Result<Host, Refusal> {
        let tried = || self.board.host(name).ok_or_else(|| no_host(name)).map(|host| Some(host).filter(was_tried));
        loop {
            if let Some(host) = tried()? {
                return Ok(host);
            }
            let mut changes = self.board.subscribe(None).changes;
            if tried()?.is_none() {
                let _ = changes.recv().await;
            }
        }
    }
}

fn was_tried(host: &Host) -> bool {
    host.state != HostState::Connecting
}

fn no_host(name: &str) -> Refusal {
    Refusal::new(ErrorCode::NotFound, format!("there is no host \"{name}\"; see \"sayso hosts ls\""))
}

fn check_name_is_free(followed: &ByName, new: &HostSettings) -> Result<(), Refusal> {
    match followed.get(&new.name).filter(|known| known.settings.target != new.target) {
        Some(known) => Err(Refusal::bad_request(format!(
            "{0} already means {1}; choose another name, or run \"sayso hosts rm {0}\" first",
            new.name, known.settings.target
        ))),
        None => Ok(()),
    }
}
