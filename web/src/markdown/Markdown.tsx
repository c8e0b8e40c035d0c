import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren } from "preact";
import { safeLink } from "../text/link";
import { OutsideLink } from "../text/OutsideLink";
import { Untrusted } from "../text/Untrusted";
import { decodeEntities } from "./entities";
import "./markdown.css";

/** Some texts take the lexer quadratic time, so a longer one is shown as it was written. */
const MAX_CHARS = 20_000;
const MAX_DEPTH = 16;

/** Builds elements from tokens, so nothing in the text is ever parsed as HTML, and nothing loads. */
export function Markdown({ text }: { text: string }) {
  return <div class="markdown">{text.length > MAX_CHARS ? plain(text) : parsed(text)}</div>;
}

function parsed(text: string): ComponentChildren {
  try {
    return elements(Lexer.lex(text), 0);
  } catch {
    return plain(text);
  }
}

function plain(text: string) {
  return <Untrusted text={text} shape="block" />;
}

function elements(tokens: Token[], depth: number): ComponentChildren {
  return tokens.map((token) => (depth > MAX_DEPTH ? plain(token.raw) : element(token as MarkedToken, depth + 1)));
}

function element(token: MarkedToken, depth: number): ComponentChildren {
  const inner = "tokens" in token && token.tokens ? elements(token.tokens, depth) : undefined;
  switch (token.type) {
    // The lexer has already put a definition's address into the links that name it.
    case "def":
    case "space":
      return null;
    case "text":
      return inner ?? plain(decodeEntities(token.text));
    case "escape":
      return plain(token.text);
    case "paragraph":
      return <p>{inner}</p>;
    // An agent's headings stay out of the page's own outline.
    case "heading":
      return <p class="markdown-heading">{inner}</p>;
    case "blockquote":
      return <blockquote>{inner}</blockquote>;
    case "strong":
      return <strong>{inner}</strong>;
    case "em":
      return <em>{inner}</em>;
    case "del":
      return <del>{inner}</del>;
    case "codespan":
      return <code>{plain(token.text)}</code>;
    case "code":
      return <pre class="well">{plain(token.text)}</pre>;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "list": {
      const items = token.items.map((item) => <li>{elements(item.tokens, depth)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return table(token, depth);
    case "link":
      return link(token, inner);
    case "image":
      return link(token, plain(`Image: ${decodeEntities(token.text)}`));
    default:
      return plain(token.raw);
  }
}

/** The words of a link can lie, so its host stands beside them. */
function link({ href: written, text }: Tokens.Link | Tokens.Image, words: ComponentChildren) {
  const href = decodeEntities(written);
  const safe = safeLink(href);
  return (
    <>
      <OutsideLink to={href}>{words}</OutsideLink>
      {text !== written && <span class="markdown-address"> ({plain(safe ? new URL(safe).host : href)})</span>}
    </>
  );
}

function table({ header, rows }: Tokens.Table, depth: number) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <table tabIndex={0}>
      <thead>
        <tr>
          {header.map((cell) => (
            <th>{elements(cell.tokens, depth)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {row.map((cell) => (
              <td>{elements(cell.tokens, depth)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
