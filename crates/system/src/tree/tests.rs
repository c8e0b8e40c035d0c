use super::{
    lineage::{place, with_strays},
    *,
};

const HOLDER: u32 = 10;
const AGENT: u32 = 11;
const MARKED: &str = "SAYSO_SESSION=abc";
const HIDDEN: &str = "";
const ROOTS: u32 = 21;

/// Each row is a process, its parent, the leader of its terminal session, and its environment.
struct Mac(Vec<(u32, u32, u32, &'static str)>);

fn mac() -> Mac {
    Mac(vec![
        (HOLDER, 1, HOLDER, HIDDEN),
        (AGENT, HOLDER, AGENT, MARKED),
        // The agent's shell leads a session of its own, and has left an orphan there.
        (12, AGENT, 12, HIDDEN),
        (13, 1, 12, HIDDEN),
        // An orphan in the agent's terminal has a child.
        (14, 1, AGENT, HIDDEN),
        (15, 14, 15, "HOME=/h"),
        // A shell that has exited has left a script, which runs a program, and one of the system's own programs.
        (16, 1, 9, HIDDEN),
        (17, 16, 9, MARKED),
        (18, 1, 9, HIDDEN),
        // The user has a terminal, with login, a shell and a command, then a tmux, and a job whose terminal has closed.
        (20, 1, 1, HIDDEN),
        (ROOTS, 20, ROOTS, HIDDEN),
        (22, ROOTS, ROOTS, HIDDEN),
        (23, 22, ROOTS, HIDDEN),
        (24, 1, 24, "HOME=/h"),
        (25, 24, 25, HIDDEN),
        (26, 1, 8, "HOME=/h"),
        (27, 22, ROOTS, "SAYSO_SESSION=ended"),
    ])
}

impl Mac {
    fn row(&self, pid: u32) -> io::Result<(u32, u32, u32, &'static str)> {
        self.0.iter().copied().find(|row| row.0 == pid).ok_or(io::ErrorKind::NotFound.into())
    }

    fn members(&self) -> Vec<u32> {
        let parents: Vec<_> = self.0.iter().map(|row| (row.0, row.1)).collect();
        with_strays(self, &parents, self.row(HOLDER).ok().map(|_| HOLDER), "abc", &[(AGENT, Some(0))].into())
    }
}

impl Processes for Mac {
    fn parent(&self, pid: u32) -> io::Result<u32> {
        Ok(self.row(pid)?.1)
    }

    fn held_session(&self, pid: u32) -> io::Result<Option<String>> {
        self.row(pid).map(|_| (pid == HOLDER).then(|| "abc".into()))
    }

    fn is_another_users(&self, pid: u32) -> bool {
        pid == ROOTS
    }

    fn leader(&self, pid: u32) -> Option<u32> {
        Some(self.row(pid).ok()?.2)
    }

    fn environment(&self, pid: u32) -> Vec<String> {
        self.row(pid).map_or(HIDDEN, |row| row.3).split_whitespace().map(String::from).collect()
    }

    /// Each started at the time of its number, so an earlier member with any other birth was another process.
    fn birth(&self, pid: u32) -> Option<u64> {
        self.row(pid).ok().map(|_| pid.into())
    }

    fn is_running_session(&self, id: &str) -> bool {
        id == "abc" && self.row(HOLDER).is_ok()
    }
}

#[test]
fn an_orphan_is_placed_by_its_leader_or_its_mark_and_never_taken_for_the_user() {
    let placed = |pid| place(&mac(), pid, true).unwrap();
    for pid in [AGENT, 12, 13, 14, 15, 17] {
        assert_eq!(placed(pid), Place::Inside("abc".into()), "{pid}");
    }
    assert_eq!([16, 18].map(placed), [Place::Untraceable, Place::Untraceable]);
    for pid in 20..=27 {
        assert_eq!(placed(pid), Place::Outside, "{pid}");
    }
}

#[test]
fn a_stray_that_outlives_its_session_does_not_become_the_user() {
    let mut after = mac();
    after.0.retain(|row| row.0 >= 16);
    assert_eq!(place(&after, 17, true).unwrap(), Place::Untraceable);
}

#[test]
fn a_lost_holder_leaves_nothing_that_a_marked_process_leads_or_started() {
    let mut after = mac();
    after.0.remove(0);
    assert_eq!(after.members(), [AGENT, 13, 14, 17, 15, 12]);
}

#[test]
fn where_orphans_are_adopted_only_ancestors_count() {
    assert_eq!(place(&mac(), 17, false).unwrap(), Place::Outside);
    assert_eq!(place(&mac(), 12, false).unwrap(), Place::Inside("abc".into()));
}

#[test]
fn strays_are_members_before_their_children_and_the_users_processes_never_are() {
    assert_eq!(mac().members(), [AGENT, 13, 14, 17, 15, 12]);
}

#[test]
fn the_agents_terminal_is_cleared_after_its_exit_unless_its_number_has_passed_on() {
    let mut after = mac();
    after.0.retain(|row| ![AGENT, 12, 13, 17].contains(&row.0));
    assert_eq!(after.members(), [14, 15]);
    after.0.retain(|row| ![14, 15].contains(&row.0));
    after.0.extend([(AGENT, 24, AGENT, HIDDEN), (30, AGENT, AGENT, HIDDEN)]);
    assert_eq!(after.members(), [0; 0]);
}

#[test]
fn a_member_that_shows_no_mark_stays_one_with_its_orphans_until_its_number_passes_on() {
    let (mac, parents) = (Mac(vec![(12, 1, 12, HIDDEN), (13, 1, 12, HIDDEN)]), [(12, 1), (13, 1)]);
    let members = |birth| with_strays(&mac, &parents, Some(HOLDER), "abc", &[(12, birth)].into());
    assert_eq!([Some(12), Some(0), None].map(members), [vec![12, 13], vec![], vec![]]);
}

#[test]
fn a_process_keeps_its_birth_and_its_child_is_no_older() {
    let own = os::birth(std::process::id()).unwrap();
    let mut child = std::process::Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    assert!(own > 0 && os::birth(child.id()) >= Some(own));
    child.wait().unwrap();
    assert_eq!([std::process::id(), child.id()].map(os::birth), [Some(own), None]);
}

#[test]
fn a_holder_is_known_without_its_folder() {
    let here = std::env::current_dir().unwrap();
    let held = |folder: &str| {
        let socket = here.join(folder).join("abc.sock").display().to_string();
        held_session(&[HOLDER_NAME.into(), socket], &here.join("gone/run"))
    };
    assert_eq!(held("gone/run").as_deref(), Some("abc"));
    assert_eq!(held("src/../gone/run").as_deref(), Some("abc"));
    assert_eq!(held("another/run"), None);
}
