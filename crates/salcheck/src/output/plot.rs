//! Plots of a trace's numeric variables and of flowpipes, as SVG.

use sal_verify::{Axis, Plots, Trace, Tube};

use super::escape_markup as escape;

/// Those that the assertion reads are plotted however many they are.
const MAX_PLOTS: usize = 24;
const WIDTH: f64 = 320.0;
const HEIGHT: f64 = 110.0;
/// Of a digit in a tick's label.
const CHARACTER: f64 = 7.0;

/// One plot for each variable that changes or that the assertion reads. Two flowing variables also get a phase plot.
pub fn plots(trace: &Trace) -> String {
    let plots = Plots::new(trace);
    let telling = plots.variables.iter().filter(|variable| variable.read || variable.changes).enumerate();
    let (shown, left_out): (Vec<_>, Vec<_>) = telling.partition(|(rank, it)| *rank < MAX_PLOTS || it.read);
    let mut figures: String = shown.iter().map(|(_, it)| figure(&plots, &plots.clock, &it.axis)).collect();
    figures.extend(plots.phase.map(|[x, y]| figure(&plots, &plots.variables[x].axis, &plots.variables[y].axis)));
    let names: Vec<&str> = left_out.iter().map(|(_, it)| it.axis.label.as_str()).collect();
    figures.extend((!names.is_empty()).then(|| format!("<p>Not plotted: {}.</p>\n", escape(&names.join(", ")))));
    figures
}

fn across(place: f64) -> f64 {
    place * WIDTH
}

fn up(place: f64) -> f64 {
    (1.0 - place) * HEIGHT
}

/// The reachable set, and the bounds as dashed lines.
pub fn tube(tube: &Tube) -> String {
    let [(xs, x_bounds), (ys, y_bounds)] = [&tube.across, &tube.up].map(|it| it.places.split_at(2 * tube.rectangles));
    let rectangle = |(x, y): (&[f64], &[f64])| {
        format!("M{:.1} {:.1}H{:.1}V{:.1}H{:.1}Z", across(x[0]), up(y[0]), across(x[1]), up(y[1]), across(x[0]))
    };
    let set: String = xs.chunks(2).zip(ys.chunks(2)).map(rectangle).collect();
    let upright = x_bounds.iter().map(|&x| format!("M{:.1} 0V{HEIGHT}", across(x)));
    let bounds: String = upright.chain(y_bounds.iter().map(|&y| format!("M0 {:.1}H{WIDTH}", up(y)))).collect();
    framed(&tube.across, &tube.up, &format!(r#"<path class="tube" d="{set}"/><path class="curve jump" d="{bounds}"/>"#))
}

fn figure(plots: &Plots, x: &Axis, y: &Axis) -> String {
    let points: Vec<(f64, f64)> = x.places.iter().zip(&y.places).map(|(&x, &y)| (across(x), up(y))).collect();
    let (mut curve, mut jumps) = (format!("M{:.1} {:.1}", points[0].0, points[0].1), String::new());
    for (pair, &is_continuous) in points.windows(2).zip(&plots.continuous[1..]) {
        let ((from_x, from_y), (x, y)) = (pair[0], pair[1]);
        if !plots.timed {
            curve += &format!("H{x:.1}V{y:.1}");
        } else if is_continuous {
            curve += &format!("L{x:.1} {y:.1}");
        } else if (x - from_x).hypot(y - from_y) > 0.1 {
            curve += &format!("M{x:.1} {y:.1}");
            jumps += &format!("M{from_x:.1} {from_y:.1}L{x:.1} {y:.1}");
        }
    }
    framed(x, y, &format!(r#"<path class="curve" d="{curve}"/><path class="curve jump" d="{jumps}"/>"#))
}

fn framed(x: &Axis, y: &Axis, paths: &str) -> String {
    let (mut grid, mut labels) = (String::new(), String::new());
    for (place, label) in &y.ticks {
        grid += &format!("M0 {:.1}H{WIDTH}", up(*place));
        labels += &format!(r#"<text x="-6" y="{:.1}" text-anchor="end">{label}</text>"#, up(*place) + 4.0);
    }
    let widest = |axis: &Axis| axis.ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0) as f64 * CHARACTER;
    let every = ((widest(x) + CHARACTER) * x.ticks.len() as f64 / WIDTH).ceil().max(1.0) as usize;
    for (place, label) in x.ticks.iter().step_by(every) {
        grid += &format!("M{:.1} 0V{HEIGHT}", across(*place));
        labels +=
            &format!(r#"<text x="{:.1}" y="{}" text-anchor="middle">{label}</text>"#, across(*place), HEIGHT + 16.0);
    }
    let title = format!("{} against {}", escape(&y.label), escape(&x.label));
    let (left, right) = ((widest(y) + 10.0).max(56.0), (widest(x) / 2.0).max(16.0));
    format!(
        r#"<figure><figcaption>{title}</figcaption><svg role="img" aria-label="{title}" viewBox="-{left} -8 {} {}">
<path class="grid" d="{grid}"/>{paths}
{labels}</svg></figure>
"#,
        left + WIDTH + right,
        HEIGHT + 30.0,
    )
}
