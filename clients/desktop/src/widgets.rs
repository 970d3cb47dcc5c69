//! Shared widgets.

use std::ops::RangeInclusive;

use downstack_core::labels::{format_key_name, get_rule_label, get_ruleset_summary, get_ruleset_title};
use downstack_core::stats_format::PlayerSummary;
use downstack_engine::{AllowedValues, Key, Rules, Ruleset};
use downstack_presentation::input::{Bindings, get_usable_keys};
use egui_macroquad::egui::emath::Numeric;
use egui_macroquad::egui::{
    self, Align, Button, Context, FontId, Layout, Response, RichText, TextStyle, Ui, vec2,
};

pub fn show_hint(ui: &mut Ui, text: impl Into<String>) {
    ui.label(RichText::new(text).small().color(ui.visuals().warn_fg_color));
}

pub fn show_headline(ui: &mut Ui, text: impl Into<String>, size: f32) {
    ui.label(RichText::new(text).heading().size(size));
}

pub fn create_primary_button(ui: &Ui, text: &str) -> Button<'static> {
    Button::new(RichText::new(text).color(ui.visuals().extreme_bg_color)).fill(ui.visuals().hyperlink_color)
}

pub fn show_quiet_button(ui: &mut Ui, text: &str) -> Response {
    let inactive = &mut ui.visuals_mut().widgets.inactive;
    let original = *inactive;
    (inactive.weak_bg_fill, inactive.bg_stroke.color) = Default::default();
    let response = ui.button(RichText::new(text).color(ui.visuals().warn_fg_color));
    ui.visuals_mut().widgets.inactive = original;
    response
}

pub fn create_text_field(text: &mut String) -> egui::TextEdit<'_> {
    egui::TextEdit::singleline(text).margin(vec2(8.0, 5.0))
}

pub fn was_submitted(response: &Response) -> bool {
    response.lost_focus() && response.ctx.input(|input| input.key_pressed(egui::Key::Enter))
}

pub fn show_card(ui: &mut Ui, title: &str, content: impl FnOnce(&mut Ui)) {
    egui::Frame::window(ui.style()).inner_margin(16).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.vertical(|ui| {
            ui.heading(title);
            content(ui);
        });
    });
    ui.add_space(8.0);
}

/// A label, with `content` laid out from the right edge leftward.
pub fn show_field<R>(ui: &mut Ui, label: &str, content: impl FnOnce(&mut Ui) -> R) -> R {
    let row = |ui: &mut Ui| {
        ui.label(label);
        ui.with_layout(Layout::right_to_left(Align::Center), content).inner
    };
    ui.horizontal(row).inner
}

/// Shows `content` from right to left, with no label.
pub fn show_row<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), content).inner).inner
}

pub fn show_toggle(ui: &mut Ui, label: &str, value: &mut bool) {
    show_field(ui, label, |ui| {
        // With a button's corner radius it would resemble a radio button.
        let widgets = &mut ui.visuals_mut().widgets;
        for state in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active] {
            state.corner_radius /= 2.0;
        }
        ui.add(egui::Checkbox::without_text(value))
    });
}

pub fn show_number_field<N: Numeric>(ui: &mut Ui, label: &str, value: &mut N, range: RangeInclusive<N>) {
    show_field(ui, label, |ui| {
        ui.add(egui::DragValue::new(value).range(range).speed(0.1).update_while_editing(false))
    });
}

pub fn show_slider(
    ui: &mut Ui,
    label: &str,
    value: &mut u8,
    range: RangeInclusive<u8>,
    format_value: impl Fn(u8) -> String,
) -> Response {
    let spacing = ui.spacing().clone();
    (ui.spacing_mut().interact_size.y, ui.spacing_mut().item_spacing.y) = (18.0, 3.0);
    show_field(ui, label, |ui| ui.label(RichText::new(format_value(*value)).text_style(TextStyle::Button)));
    (ui.spacing_mut().slider_width, ui.spacing_mut().item_spacing) =
        (ui.available_width(), spacing.item_spacing);
    let response = ui.add(egui::Slider::new(value, range).show_value(false));
    *ui.spacing_mut() = spacing;
    response
}

pub fn show_dropdown<T: PartialEq + Clone>(
    ui: &mut Ui,
    label: &str,
    value: &mut T,
    choices: &[(T, impl AsRef<str>)],
) {
    let current = choices.iter().find(|(option, _)| option == value).map_or("", |(_, text)| text.as_ref());
    let list = |ui: &mut Ui| {
        for (option, text) in choices {
            ui.selectable_value(value, option.clone(), text.as_ref());
        }
    };
    show_field(ui, label, |ui| {
        egui::ComboBox::from_id_salt(label).height(420.0).selected_text(current).show_ui(ui, list)
    });
}

/// A centred, scrollable panel of at most `width`.
pub fn show_page(context: &Context, width: f32, content: impl FnOnce(&mut Ui)) {
    egui::CentralPanel::default().show(context, |ui| {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let area = ui.available_rect_before_wrap();
            let margin = ((area.width() - width) / 2.0).max(12.0);
            ui.spacing_mut().item_spacing.x = 10.0;
            ui.scope_builder(egui::UiBuilder::new().max_rect(area.shrink2(vec2(margin, 6.0))), content);
        });
    });
}

/// Equal, spaced columns whose contents keep their natural widths.
pub fn show_columns<const COUNT: usize>(ui: &mut Ui, content: impl FnOnce([&mut Ui; COUNT])) {
    let original = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 20.0);
    ui.columns_const(|columns: &mut [Ui; COUNT]| {
        columns.iter_mut().for_each(|ui| ui.spacing_mut().item_spacing.x = original);
        content(columns.each_mut());
    });
}

/// A card over the boards.
pub fn show_overlay(context: &Context, content: impl FnOnce(&mut Ui)) {
    let backdrop = context.layer_painter(egui::LayerId::background());
    backdrop.rect_filled(context.screen_rect(), 0, egui::Color32::from_black_alpha(130));
    egui::Area::new("overlay".into()).anchor(egui::Align2::CENTER_CENTER, [0.0, 16.0]).show(context, |ui| {
        egui::Frame::window(ui.style()).inner_margin(22).show(ui, |ui| {
            ui.set_width(470.0);
            ui.set_max_height(context.screen_rect().height() - 110.0);
            egui::ScrollArea::vertical().show(ui, |ui| ui.vertical_centered(content));
        });
    });
}

pub fn show_ruleset_picker(ui: &mut Ui, selected: &mut Ruleset) {
    let width = (ui.available_width() - 2.0 * ui.spacing().item_spacing.x) / 3.0;
    for row in Ruleset::ALL.chunks(3) {
        ui.horizontal(|ui| {
            for &ruleset in row {
                let (title, summary, visuals) =
                    (get_ruleset_title(ruleset), get_ruleset_summary(ruleset), ui.visuals());
                let (foreground, edge) = match ruleset == *selected {
                    true => (visuals.hyperlink_color, egui::Stroke::new(2.0_f32, visuals.hyperlink_color)),
                    false => (visuals.text_color(), visuals.window_stroke),
                };
                let (fill, muted) = (visuals.window_fill, visuals.warn_fg_color);
                let response = ui.add_sized([width, 54.0], Button::new("").fill(fill).stroke(edge));
                for (text, font, colour, y_offset) in [
                    (title, TextStyle::Button.resolve(ui.style()), foreground, 18.0),
                    (summary, FontId { size: 11.0, ..TextStyle::Small.resolve(ui.style()) }, muted, 37.0),
                ] {
                    ui.painter().text(
                        response.rect.min + vec2(10.0, y_offset),
                        egui::Align2::LEFT_CENTER,
                        text,
                        font,
                        colour,
                    );
                }
                if response.has_focus() {
                    ui.painter().rect_stroke(
                        response.rect,
                        0,
                        ui.visuals().widgets.active.bg_stroke,
                        egui::StrokeKind::Outside,
                    );
                }
                if response.clicked() {
                    *selected = ruleset;
                }
            }
        });
    }
}

/// Shows a field for each adjustable rule.
pub fn show_rule_fields(ui: &mut Ui, rules: &mut Rules, is_solo: bool) {
    let mut values = serde_json::to_value(*rules).expect("rules are plain data");
    let is_versus_rule = |name: &str| name.starts_with("attack") || name.starts_with("garbage");
    for option in
        Rules::list_options(rules.ruleset).filter(|option| !(is_solo && is_versus_rule(option.field)))
    {
        let (label, value) = (get_rule_label(option.field), &mut values[option.field]);
        match option.allowed {
            AllowedValues::Toggle => {
                let mut is_on = *value == true;
                show_toggle(ui, label, &mut is_on);
                *value = is_on.into();
            }
            AllowedValues::Range(min, max) => {
                let mut amount = value.as_u64().unwrap_or(0);
                show_number_field(ui, label, &mut amount, min.into()..=max.into());
                *value = amount.into();
            }
            AllowedValues::Choice(names) => {
                let choices: Vec<_> = names.iter().map(|&name| (name.into(), get_rule_label(name))).collect();
                show_dropdown(ui, label, value, &choices);
            }
        }
    }
    *rules = serde_json::from_value(values).unwrap_or(*rules);
}

/// A one-line legend of the `keys` that `rules` uses.
pub fn format_key_legend(keys: &Bindings<String>, rules: &Rules) -> String {
    let format_first_key = |key: Key| {
        keys.inputs(key)
            .first()
            .filter(|_| get_usable_keys(rules).contains(key))
            .map(|code| format_key_name(code))
    };
    let groups: [(&str, &[Key]); 4] = [
        ("Move", &[Key::Left, Key::SoftDrop, Key::Right]),
        ("Turn", &[Key::CounterClockwise, Key::Clockwise, Key::HalfTurn]),
        ("Drop", &[Key::HardDrop]),
        ("Hold", &[Key::Hold]),
    ];
    let describe = |(label, group): (&str, &[Key])| {
        let names: Vec<String> = group.iter().copied().filter_map(format_first_key).collect();
        (!names.is_empty()).then(|| format!("{label}: {}", names.join(" ")))
    };
    groups.into_iter().filter_map(describe).collect::<Vec<_>>().join(" · ")
}

pub fn show_footer(context: &Context, lines: &[String]) {
    egui::TopBottomPanel::bottom("footer").show_separator_line(false).show(context, |ui| {
        ui.columns(lines.len().max(1), |columns| {
            for (ui, line) in columns.iter_mut().zip(lines) {
                ui.vertical_centered(|ui| show_hint(ui, line));
            }
        });
        ui.add_space(6.0);
    });
}

/// Shows the statistics of the four highest-placed players.
pub fn show_summaries(ui: &mut Ui, summaries: &[PlayerSummary]) {
    let mut top_players: Vec<&PlayerSummary> = summaries.iter().collect();
    top_players.sort_by_key(|summary| summary.place);
    top_players.truncate(4);
    let Some(first) = top_players.first() else { return };
    let show_stat_row = |ui: &mut Ui, label: &str, cell: &dyn Fn(&PlayerSummary) -> RichText| {
        ui.columns(top_players.len() + 1, |columns| {
            columns[0].with_layout(Layout::top_down(Align::Min), |ui| show_hint(ui, label));
            for (ui, summary) in columns[1..].iter_mut().zip(&top_players) {
                ui.with_layout(Layout::top_down(Align::Max), |ui| {
                    ui.add(egui::Label::new(cell(summary)).truncate())
                });
            }
        });
    };
    if top_players.len() > 1 {
        show_stat_row(ui, "", &|summary| RichText::new(&summary.name).text_style(TextStyle::Button));
    }
    for (index, stat) in first.stats.iter().enumerate() {
        show_stat_row(ui, stat.label, &|summary| {
            summary.stats.get(index).map_or("", |stat| &stat.value).into()
        });
    }
    if top_players.len() < summaries.len() {
        show_hint(ui, format!("The best {} of {}", top_players.len(), summaries.len()));
    }
}

/// Shows a full-width banner. `buttons` is laid out from right to left.
pub fn show_banner(context: &Context, id: &'static str, text: &str, buttons: impl FnOnce(&mut Ui)) {
    let frame = egui::Frame::NONE.inner_margin(vec2(16.0, 8.0)).fill(context.style().visuals.faint_bg_color);
    egui::TopBottomPanel::top(id)
        .frame(frame)
        .show_separator_line(false)
        .show(context, |ui| show_field(ui, text, buttons));
}
