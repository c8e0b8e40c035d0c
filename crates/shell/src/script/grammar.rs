//! Walks tree-sitter's parse of an outline, to learn how the pieces are joined.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::reader::Reader;
use super::sway::{self, Member, MemberKind};
use super::{Loop, LoopKind, Pipeline, Place, Span, StatusUse};
use crate::syntax::{Outline, Piece};

/// Those beside a group or a loop; a run of simple commands hides its own. When a pipeline ends in an error,
/// tree-sitter takes time and memory by the square of its length.
const MAX_PIPES: usize = 128;

impl Reader {
    pub fn outline(&mut self, outline: Outline, place: Place) {
        self.script.negates |= outline.negates;
        let mut walk = Walk { reader: self, pieces: BTreeMap::new() };
        for piece in outline.pieces {
            walk.pieces.entry(piece.at).or_default().push(piece);
        }
        // A lone run has no grammar left to parse, and most substitutions are one.
        let parsed = if outline.malformed {
            false
        } else if outline.text == "c" {
            let links = walk.run_at(0);
            walk.chain(links, place);
            true
        } else if outline.text.split(' ').filter(|token| matches!(*token, "|" | "|&")).count() > MAX_PIPES {
            walk.reader.doubt(&format!("it passes the limit of {MAX_PIPES} pipes to or from groups and loops"));
            false
        } else {
            let tree = walk.reader.parse(&outline.text).filter(|tree| !tree.root_node().has_error());
            tree.map(|tree| walk.statements(&children(tree.root_node()), place)).is_some()
        };
        // Deny rules still see every command of a script that does not parse.
        let unplaced = walk.pieces;
        if !parsed || !unplaced.is_empty() {
            self.doubt("it does not parse");
        }
        for piece in unplaced.into_values().flatten() {
            self.piece(piece, place);
        }
    }

    fn parse(&mut self, text: &str) -> Option<Tree> {
        let parser = self.parser.get_or_insert_with(Parser::new);
        // This also resets a parser that was stopped.
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
        // Recovering from errors is slow, and its result is not used.
        let mut stop_at_error =
            |state: &ParseState| if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let options = ParseOptions::new().progress_callback(&mut stop_at_error);
        parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
    }
}

struct Walk<'a> {
    reader: &'a mut Reader,
    /// The pieces not yet met, by their position in the outline.
    pieces: BTreeMap<usize, Vec<Piece>>,
}

enum Stage<'t> {
    Simple(Piece),
    Compound(Node<'t>),
}

/// A stage and the operator after it, if any.
type Link<'t> = (Stage<'t>, &'t str);

impl Walk<'_> {
    /// Statements with the operators and keywords between them.
    fn statements(&mut self, nodes: &[Node], place: Place) {
        let mut links: Vec<Link> = Vec::new();
        // A long list nests one level for each link, so it is unrolled without recursion.
        let mut waiting: Vec<Node> = nodes.iter().rev().copied().collect();
        while let Some(node) = waiting.pop() {
            match node.kind() {
                "list" | "pipeline" => waiting.extend(children(node).into_iter().rev()),
                operator if !node.is_named() => {
                    if let Some((_, after @ "")) = links.last_mut() {
                        *after = operator;
                    }
                }
                kind if kind == "command" || node.child_count() == 0 => {
                    links.extend(self.run_at(node.start_byte()));
                    // Only `[[ ]]` and `(( ))` have one here, and neither reads its input.
                    for trailer in self.pieces.remove(&node.end_byte()).into_iter().flatten() {
                        self.reader.piece(trailer, place);
                    }
                }
                _ => links.push((Stage::Compound(node), "")),
            }
        }
        self.chain(links, place);
    }

    fn run_at<'t>(&mut self, position: usize) -> Vec<Link<'t>> {
        let mut pieces = self.pieces.remove(&position).unwrap_or_default().into_iter().peekable();
        let mut links = Vec::with_capacity(pieces.len());
        while let Some(piece) = pieces.next() {
            links.push((Stage::Simple(piece), pieces.peek().and_then(|next| next.joint).unwrap_or_default()));
        }
        if links.is_empty() {
            self.reader.doubt("it does not parse");
        }
        links
    }

    fn chain(&mut self, links: Vec<Link>, outer: Place) {
        // Where a stage stands depends on the operators after it, so that is worked out backwards.
        let mut place = outer;
        let mut places = Vec::with_capacity(links.len());
        for (_, after) in links.iter().rev() {
            match *after {
                "|" | "|&" => {}
                "&&" => place.status = StatusUse::And,
                "||" => place.status = StatusUse::Or,
                _ => {
                    place.status = if places.is_empty() { outer.status } else { StatusUse::Nothing };
                    place.background = outer.background || *after == "&";
                }
            }
            places.push(place);
        }
        let (mut stages, mut members) = (Vec::new(), Vec::new());
        let mut start = self.reader.next_index();
        for ((stage, after), mut place) in links.into_iter().zip(places.into_iter().rev()) {
            let (status, pipes) = (place.status, matches!(after, "|" | "|&"));
            if !stages.is_empty() {
                (place.fed, place.upstream) = (true, (start, self.reader.next_index()));
            }
            if pipes || !stages.is_empty() {
                place.status = StatusUse::Nothing;
            }
            let (kind, span) = match stage {
                Stage::Simple(piece) => (MemberKind::Simple, self.reader.piece(piece, place)),
                Stage::Compound(node) if matches!(node.kind(), "elif_clause" | "else_clause") => {
                    (MemberKind::Alternative, self.redirected_compound(node, place))
                }
                Stage::Compound(node) => (MemberKind::Compound, self.redirected_compound(node, place)),
            };
            members.push(Member { calls: span.clone(), after, kind });
            stages.extend(Some(span).filter(|span| !span.is_empty()));
            if !pipes && !stages.is_empty() {
                self.reader.script.pipelines.push(Pipeline { stages: std::mem::take(&mut stages), status });
                start = self.reader.next_index();
            }
        }
        sway::mark_list(&mut self.reader.script.calls, &members);
    }

    fn redirected_compound(&mut self, node: Node, mut place: Place) -> Span {
        let start = self.reader.next_index();
        for trailer in self.pieces.remove(&node.end_byte()).into_iter().flatten() {
            let fed = trailer.is_fed();
            let span = self.reader.piece(trailer, place);
            if fed {
                (place.fed, place.upstream) = (true, (start, span.end));
            }
        }
        if let Some(place) = self.reader.deeper(place) {
            self.compound(node, place);
        }
        start..self.reader.next_index()
    }

    fn compound(&mut self, node: Node, place: Place) {
        let start = self.reader.next_index();
        let nodes = children(node);
        let condition = Place { status: StatusUse::Condition, ..place };
        let before = |kind| nodes.split_at(nodes.iter().position(|node| node.kind() == kind).unwrap_or(0));
        match node.kind() {
            "if_statement" | "elif_clause" => {
                let (head, body) = before("then");
                self.statements(head, condition);
                self.statements(body, Place { status: StatusUse::Nothing, ..place });
            }
            "while_statement" | "for_statement" => {
                let (head, body) = before("do_group");
                let kind = match head.first().map(Node::kind) {
                    Some("while") => LoopKind::While,
                    Some("until") => LoopKind::Until,
                    _ => LoopKind::For,
                };
                // The outline's `for x in` is not a piece.
                self.statements(head.get(if kind == LoopKind::For { 3 } else { 0 }..).unwrap_or_default(), condition);
                let head = start..self.reader.next_index();
                let body = body.first().copied().map(children).unwrap_or_default();
                self.statements(&body, Place { status: StatusUse::Nothing, ..place });
                let end = self.reader.next_index();
                if let Some(header) =
                    self.reader.script.calls[head.clone()].last_mut().filter(|_| kind == LoopKind::For)
                {
                    header.sway.ran_until = end;
                }
                self.reader.script.loops.push(Loop { kind, head, calls: start..end });
            }
            "function_definition" => {
                self.reader.doubt("it defines a function, which can stand in for any command");
                let name = self.pieces.get(&node.start_byte()).and_then(|run| run.first());
                let name = name.and_then(|piece| piece.words.first()).map(|word| word.text.clone());
                self.statements(&nodes, place);
                let body = start..self.reader.next_index();
                self.reader.script.functions.extend(name.map(|name| (name, body)));
            }
            "subshell" => {
                self.statements(&nodes, place);
                self.reader.mark_subshell(start);
            }
            _ => self.statements(&nodes, place),
        }
    }
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}
