import pairwise


def promote_item(store, item, target, who, **more):
    """The promotions that keep one item as an anchor or as golden rows."""
    return list(pairwise.promote(item, target=target, who=who, store=store, **more).promotions)
