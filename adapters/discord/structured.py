"""What a Discord post shows beside its text and files, as markup: embeds, components, a poll and stickers."""

from collections.abc import Iterator

from adapters.discord.payloads import Body, Component, Embed, Poll

BUTTON = 2


def structured(body: Body, *, previews: bool = False) -> list[str]:
    """Link previews, which nobody in the chat wrote, are read only where a reply points at them."""
    shown = [
        *(_embed(each) for each in body.embeds if each.type == "rich" or previews),
        *(line for each in body.components for line in _component(each)),
        _poll(body.poll) if body.poll else "",
        *(f"[sticker: {each.name}]" for each in body.sticker_items),
    ]
    return list(filter(None, shown))


def _embed(embed: Embed) -> str:
    fields = (f"{each.name}: {each.value}" for each in embed.fields)
    lines = [embed.author.name, embed.title, embed.url, embed.description, *fields, embed.footer.text]
    return "\n".join(filter(None, lines))


def _component(component: Component) -> Iterator[str]:
    yield component.content
    if component.type == BUTTON and component.label:
        yield f"[button: {component.label}{f' ({component.url})' if component.url else ''}]"
    if component.options:
        yield f"[menu: {'; '.join(each.label for each in component.options)}]"
    for picture in filter(None, [*component.items, component if component.media else None]):
        yield f"[picture: {picture.description}]" if picture.description else "[picture]"
    for inner in filter(None, [*component.components, component.accessory]):
        yield from _component(inner)


def _poll(poll: Poll) -> str:
    """Discord leaves the results out where it has not counted them, which does not mean that nobody has voted."""
    votes = {each.id: each.count for each in poll.results.answer_counts} if poll.results else None
    lines = [f"[{'closed poll' if poll.results and poll.results.is_finalized else 'poll'}] {poll.question.text or ''}"]
    for answer in poll.answers:
        count = "" if votes is None else f" (votes: {votes.get(answer.answer_id, 0)})"
        lines.append(f"- {answer.poll_media.text or ''}{count}")
    return "\n".join(lines)
