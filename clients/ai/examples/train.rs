//! Trains the network by temporal-difference learning. Boards play under random garbage, and each position's score is
//! moved towards the result of a short search once its next pieces and garbage are known.
//!
//!     cargo run --release -p downstack-ai --example train -- FILE STAGE...
//!
//! A stage is `depth,width,thousands_of_searches,learning_rate`. Training resumes from FILE if it has weights.

use std::collections::VecDeque;
use std::error::Error;

use downstack_ai::movegen::Stack;
use downstack_ai::tactics::*;
use downstack_engine::{PieceGenerator, Random, Rules, Ruleset, Shape, ShapeSet};

const BOARD_COUNT: usize = 64;
const REPLAY_BUFFER_CAPACITY: usize = 50_000;
const SEARCHES_PER_ROUND: usize = 1000;
const ATTACK_SIZES: [u8; 12] = [1, 1, 1, 2, 2, 3, 4, 4, 5, 5, 5, 7];

type Weights = Vec<[f32; UNIT_COUNT]>;

struct Sample {
    features: Vec<u16>,
    score: f32,
}

struct TrainingBoard {
    position: Position,
    generator: PieceGenerator,
    /// Whole bags, minus the consumed pieces.
    pieces: VecDeque<Shape>,
    /// Incoming attacks per 1,000 pieces.
    attack_rate: u32,
    /// The features of `position`, in the context of the search that selected it.
    features: Vec<u16>,
}

impl TrainingBoard {
    fn new(rules: &Rules, random: &mut Random) -> Self {
        let (position, generator) = (Position::default(), PieceGenerator::new(rules, random.next_seed()));
        Self { position, generator, pieces: VecDeque::new(), attack_rate: 0, features: Vec::new() }
    }

    /// Samples what the last search could not observe: garbage holes, new attacks and new pieces.
    fn sample_hidden_state(
        &mut self,
        rules: &Rules,
        move_count: usize,
        random: &mut Random,
    ) -> SearchContext {
        let position = &mut self.position;
        while position.unseen_rows > 0 {
            let (rows, hole) =
                (random.choose_item(&ATTACK_SIZES).min(position.unseen_rows), random.next_below(10) as usize);
            let make_garbage_column = |x| if x == hole { 0 } else { !(u32::MAX >> rows) };
            position.stack =
                Stack(std::array::from_fn(|x| position.stack.0[x] >> rows | make_garbage_column(x)));
            position.unseen_rows -= rows;
        }
        for _ in 0..move_count {
            if random.next_below(20) == 0 {
                self.attack_rate = random.next_below(300);
            }
            if random.next_below(1000) < self.attack_rate {
                position.pending_rows = (position.pending_rows + random.choose_item(&ATTACK_SIZES)).min(40);
            }
        }
        self.pieces.drain(..usize::from(std::mem::take(&mut position.consumed_count)));
        while self.pieces.len() < 7 {
            self.pieces.extend((0..7).map(|_| self.generator.generate_deal().piece(ShapeSet::Normal).shape));
        }
        let pieces = self.pieces.make_contiguous();
        SearchContext::new(rules, pieces.iter().copied(), &pieces[6..][..(pieces.len() - 7) % 7 + 1])
    }
}

fn train_on_sample(weights: &mut Weights, sample: &Sample, rate: f32) -> f32 {
    let mut units = [0.0_f32; UNIT_COUNT];
    for &feature in &sample.features {
        units.iter_mut().zip(weights[usize::from(feature)]).for_each(|(unit, weight)| *unit += weight);
    }
    let gradients: [f32; UNIT_COUNT] = std::array::from_fn(|unit| {
        f32::from(units[unit] > 0.0) * if unit < UNIT_COUNT / 2 { 1.0 } else { -1.0 }
    });
    let error =
        sample.score - units.iter().zip(gradients).map(|(unit, gradient)| unit * gradient).sum::<f32>();
    for &feature in &sample.features {
        for (weight, gradient) in weights[usize::from(feature)].iter_mut().zip(gradients) {
            *weight = (*weight + rate * error * gradient).clamp(-127.0, 127.0);
        }
    }
    error
}

fn to_bytes(weights: &Weights) -> Vec<u8> {
    weights.as_flattened().iter().map(|weight| weight.round() as i8 as u8).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let file = arguments.next().ok_or("usage: train FILE STAGE...")?;
    let saved = std::fs::read(&file).unwrap_or_default();
    let mut random = Random::new(saved.iter().map(|&byte| u64::from(byte)).sum::<u64>().into(), 1);
    let mut get_initial_weight = |index| {
        saved.get(index).map_or_else(|| random.next_below(41) as f32 - 19.0, |&byte| f32::from(byte as i8))
    };
    let mut weights: Weights = (0..FEATURE_COUNT)
        .map(|feature| std::array::from_fn(|unit| get_initial_weight(feature * UNIT_COUNT + unit)))
        .collect();
    // Searches use a moving average of the weights, which is less noisy than the latest update.
    let mut average = weights.clone();
    let rules = Rules::versus(Ruleset::Modern);
    let mut boards: Vec<_> = (0..BOARD_COUNT).map(|_| TrainingBoard::new(&rules, &mut random)).collect();
    let mut replay_buffer = VecDeque::new();

    for stage in arguments {
        let numbers = stage.split(',').map(str::parse).collect::<Result<Vec<f32>, _>>()?;
        let [depth, width, rounds, rate] = numbers[..] else {
            return Err("a stage must be depth,width,thousands_of_searches,learning_rate".into());
        };
        let (depth, mut top_outs, mut squared_error, mut total_score) = (depth as usize, 0.0, 0.0, 0.0);
        for _ in 0..rounds as usize {
            let network = Network::new(&to_bytes(&average));
            for turn in 0..SEARCHES_PER_ROUND {
                let board = &mut boards[turn % BOARD_COUNT];
                let context = board.sample_hidden_state(&rules, depth, &mut random);
                let mut first_moves = Vec::with_capacity(80);
                board.position.for_each_move(&context, |placement| first_moves.push((placement, 0)));
                let search = Search { network: &network, context: &context, depth };
                let path = search.find_best_path(board.position, &first_moves, &mut |progress| {
                    progress.expanded_count < width as usize
                });
                let path = path.filter(|path| path.length == depth);
                let score = path.map_or(TOP_OUT_SCORE, |path| path.score) as f32;
                let sample = Sample { features: std::mem::take(&mut board.features), score };
                match path {
                    Some(path) => {
                        board.position = path.end;
                        board.features.reserve(64);
                        path.end.for_each_feature(&context, |feature| board.features.push(feature as u16));
                    }
                    None => (*board, top_outs) = (TrainingBoard::new(&rules, &mut random), top_outs + 1.0),
                }
                squared_error += f64::from(train_on_sample(&mut weights, &sample, rate / 1000.0)).powi(2);
                total_score += f64::from(score);
                replay_buffer.truncate(REPLAY_BUFFER_CAPACITY);
                replay_buffer.push_front(sample);
                for _ in 0..depth {
                    train_on_sample(
                        &mut weights,
                        &replay_buffer[random.next_below(replay_buffer.len() as u32) as usize],
                        rate / 1000.0,
                    );
                }
            }
            for (average, weight) in average.as_flattened_mut().iter_mut().zip(weights.as_flattened()) {
                *average += (weight - *average) * (10.0 * rate).min(1.0);
            }
        }
        let (searches, row) = (f64::from(rounds) * SEARCHES_PER_ROUND as f64, f64::from(SCORE_PER_ROW));
        println!(
            "{stage}: {:.0} pieces a game, score {:.2} rows, error {:.2}",
            searches * depth as f64 / top_outs,
            total_score / searches / row,
            (squared_error / searches).sqrt() / row
        );
        std::fs::write(&file, to_bytes(&average))?;
    }
    Ok(())
}
