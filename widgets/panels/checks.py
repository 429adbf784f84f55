"""The Check panel: findings grouped by type, each leading to its specimens, with fixes on offer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, abbreviated_list
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.parts import Fix
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.tables import Index

_TITLES = {
    Code.CONFLICTING_LABELS: "Conflicting labels",
    Code.MIRRORED: "Mirrored",
    Code.SWAPPED: "Swapped landmarks",
    Code.MISSING_LANDMARKS: "Missing landmarks",
    Code.MIXED_UNITS: "Scales in two units",
    Code.OUTLIER: "Outliers",
    Code.ODD_CURVE: "Curves out of order",
    Code.DISPUTED: "Disputed labels",
    Code.CONFOUNDED: "Classes that coincide with a group or lot",
    Code.SMALL_CLASS: "Small classes",
    Code.DUPLICATE: "Duplicates",
}
_MOST_LISTED = 300


class _Wrapping(QStyledItemDelegate):
    """Wraps a row's text to the tree's width, which Qt leaves out when it asks for the row's height."""

    def __init__(self, tree: QTreeWidget) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        indent = self._tree.indentation() * (1 + index.parent().isValid())
        option.rect = QRect(0, 0, self._tree.viewport().width() - indent, 1)
        return super().sizeHint(option, index)


class _FindingsTree(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setWordWrap(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Wrapping(self))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scheduleDelayedItemsLayout()


class CheckPanel(QWidget):
    picked = Signal(object)
    fix_chosen = Signal(object, object)

    def __init__(self, fixes: Sequence[Fix]) -> None:
        super().__init__()
        self._offered = fixes
        self._sorts: list[list[Finding]] = []
        self.summary, self._detail, self._fixes = ui.label(style="lead"), ui.label(), ui.Placeholder()
        self.tree = ui.named(_FindingsTree(), "Findings")
        self.tree.itemSelectionChanged.connect(self._pick)
        self.setLayout(ui.column(self.summary, self.tree, self._detail, self._fixes, grow=self.tree, margin=4))
        self._show_fixes([])

    def show_findings(self, findings: Sequence[Finding], specimens: Mapping[str, Specimen], summary: str) -> None:
        self.summary.setText(summary)
        by_title: dict[str, list[Finding]] = defaultdict(list, {title: [] for title in _TITLES.values()})
        for finding in findings:
            by_title[_TITLES.get(finding.code, finding.message)].append(finding)
        sorts = {title: found for title, found in by_title.items() if found}
        if list(sorts.values()) == self._sorts:
            return
        opened = {item.data(0, Qt.ItemDataRole.UserRole) for item in self._headings() if item.isExpanded()}
        self._sorts = list(sorts.values())
        with ui.signals_blocked(self.tree):
            self.tree.clear()
            for title, found in sorts.items():
                heading = QTreeWidgetItem(
                    self.tree, [f"{title} ({len(found):,})" if found[0].code in _TITLES else title]
                )
                heading.setData(0, Qt.ItemDataRole.UserRole, title)
                heading.setToolTip(0, ui.tip(title))
                for finding in (each for each in found[:_MOST_LISTED] if each.ids or each.code in _TITLES):
                    names = [specimens[each].name for each in finding.ids if each in specimens]
                    about_class = finding.code in (Code.SMALL_CLASS, Code.CONFOUNDED)
                    QTreeWidgetItem(
                        heading, [finding.message if about_class else abbreviated_list(names, 3)]
                    ).setToolTip(0, ui.tip(finding.message))
                heading.setExpanded(title in opened)
        self._show_fixes([])

    @property
    def count(self) -> int:
        """The number of groups of findings. Specimens without a class are no fault, so they are not counted."""
        return sum(found[0].code is not Code.UNLABELLED for found in self._sorts)

    def _headings(self) -> list[QTreeWidgetItem]:
        return list(filter(None, map(self.tree.topLevelItem, range(self.tree.topLevelItemCount()))))

    def _pick(self) -> None:
        for item in self.tree.selectedItems():
            parent = item.parent()
            found = self._sorts[self.tree.indexOfTopLevelItem(parent or item)]
            chosen = [found[parent.indexOfChild(item)]] if parent else found
            item.setExpanded(True)
            self._show_fixes(chosen)
            self.picked.emit(chosen)

    def _show_fixes(self, chosen: list[Finding]) -> None:
        self._detail.setText(chosen[0].message if len(chosen) == 1 else f"A fix applies to all {len(chosen):,}.")
        self._detail.setVisible(bool(chosen))
        fixes = [fix for fix in self._offered if chosen and chosen[0].ids and fix.suits(chosen[0])]
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        for position, fix in enumerate(fixes):
            grid.addWidget(ui.button(fix.title, fix.help, partial(self.fix_chosen.emit, fix, chosen)), 0, position)
        self._fixes.put(ui.container(grid) if fixes else None)
