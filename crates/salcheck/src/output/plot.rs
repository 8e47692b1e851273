//! Plots of a trace's numeric variables, as SVG.

use sal_verify::{Trace, approximate};

use super::{escape_markup as escape, table};

const MAX_PLOTS: usize = 24;
const WIDTH: f64 = 320.0;
const HEIGHT: f64 = 110.0;

type Points = Vec<(f64, f64)>;

/// One plot for each numeric variable that changes: over time if the trace has flows, and otherwise over steps.
/// Two flowing variables also get a phase plot.
pub fn plots(trace: &Trace) -> String {
    let flows = || trace.states.iter().filter_map(|state| state.flow.as_ref());
    let timed = flows().next().is_some();
    let names = table::variable_names(trace);
    let cells = table::changes(trace, &names);
    let course = |column: usize| course(trace, names[column], timed, cells.iter().map(|row| row[column].0));
    let varies = |points: &Points| points.iter().any(|point| point.1 != points[0].1);
    let courses = (0..names.len()).filter_map(|column| Some((names[column], course(column).filter(varies)?)));
    let courses: Vec<(&str, Points)> = courses.take(MAX_PLOTS).collect();

    let axis = if timed { "time" } else { "step" };
    let mut figures: String = courses.iter().map(|(name, points)| figure(axis, name, points)).collect();
    let mut flowing = courses.iter().filter(|(name, _)| flows().any(|flow| flow.variables.iter().any(|v| v == name)));
    if let (Some((x_name, xs)), Some((y_name, ys))) = (flowing.next(), flowing.next()) {
        figures += &figure(x_name, y_name, &xs.iter().zip(ys).map(|(x, y)| (x.1, y.1)).collect());
    }
    figures
}

/// Every variable gets its points at the same times, which is what lets a phase plot pair them.
fn course<'a>(trace: &Trace, name: &str, timed: bool, values: impl Iterator<Item = &'a str>) -> Option<Points> {
    let mut points = Points::new();
    let mut now = 0.0;
    for (state, value) in trace.states.iter().zip(values) {
        let value = approximate(value).filter(|value| value.is_finite())?;
        let before = points.last().map(|point| point.1);
        match &state.flow {
            Some(flow) => {
                let column = flow.variables.iter().position(|variable| variable == name);
                let sampled = |values: &[f64]| column.and_then(|column| values.get(column).copied()).or(before);
                points.extend(
                    flow.samples.iter().filter_map(|sample| Some((now + sample.time, sampled(&sample.values)?))),
                );
                now += approximate(&flow.duration)?;
            }
            None if !timed && before.is_some() => {
                now += 1.0;
                points.extend(before.map(|before| (now, before)));
            }
            None => {}
        }
        points.push((now, value));
    }
    Some(points)
}

fn figure(x_name: &str, y_name: &str, points: &Points) -> String {
    let extent = |part: fn(&(f64, f64)) -> f64| {
        points.iter().map(part).fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), v| (low.min(v), high.max(v)))
    };
    let (xs, ys) = (extent(|point| point.0), extent(|point| point.1));
    let scale = |value: f64, (low, high): (f64, f64)| if high > low { (value - low) / (high - low) } else { 0.5 };
    let coordinates =
        |&(x, y): &(f64, f64)| format!("{:.1},{:.1}", scale(x, xs) * WIDTH, (1.0 - scale(y, ys)) * HEIGHT);
    let line = points.iter().map(coordinates).collect::<Vec<_>>().join(" ");
    let label = |value: f64| format!("{}", format!("{value:.3e}").parse::<f32>().unwrap_or_default());
    let (x_name, y_name, below) = (escape(x_name), escape(y_name), HEIGHT + 16.0);
    format!(
        r#"<figure><figcaption>{y_name} over {x_name}</figcaption><svg role="img" aria-label="{y_name} over {x_name}" viewBox="-64 -8 {} {}">
<rect width="{WIDTH}" height="{HEIGHT}"/><polyline points="{line}"/>
<text x="-6" y="6" text-anchor="end">{}</text><text x="-6" y="{HEIGHT}" text-anchor="end">{}</text>
<text x="0" y="{below}">{}</text><text x="{WIDTH}" y="{below}" text-anchor="end">{}</text></svg></figure>
"#,
        WIDTH + 72.0,
        HEIGHT + 30.0,
        label(ys.1),
        label(ys.0),
        label(xs.0),
        label(xs.1),
    )
}
