//! One evaluation of a module. Each value is a job on a worklist, made when it is first read.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use super::constraint::Constraint;
use super::content::Argument;
use super::declarations::{Item, ItemKind};
use super::graph::{Graph, SiteId};
use super::sandbox::Sandbox;
use crate::eval::SharedPart;

use super::load::{Folder, Folders};
use super::overrides::{ModuleOverrides, with_secret_keys_unnamed};
use crate::error::{Error, Result};
use crate::eval::{Budget, JobId, Jobs, Worklist};
use crate::source::Location;

use crate::value::{Path, PathStep, Text, Value};

/// What keeping track of one job counts for in the byte budget, beside its address.
pub(super) const JOB_BYTES: u64 = 128;
/// What one error counts for, with its notes. One mistake can repeat in every instance.
const DIAGNOSTIC_BYTES: u64 = 4096;

type SharedParts = Rc<[SharedPart]>;

pub(super) struct Session<'a> {
    pub folders: &'a Folders,
    pub overrides: &'a ModuleOverrides<'a>,
    pub sandbox: &'a Sandbox,
    pub budget: &'a Budget<'a>,
    pub root: Rc<Frame<'a>>,
    /// The types of variables, by the address in memory of each declaration.
    pub constraints: RefCell<foldhash::HashMap<usize, Rc<Constraint>>>,
    /// The value that each variable was last given, and what it became, by the same address.
    pub conformed: RefCell<foldhash::HashMap<usize, (Value, Value)>>,
    /// By the addresses in memory of a frame and of the code.
    pub shared: RefCell<foldhash::HashMap<(usize, usize), SharedParts>>,
    /// The item whose value is being computed.
    pub reader: Cell<Option<(SiteId, &'a Item)>>,
    pub graph: Graph<'a>,
    /// Whether any code has read a list that `dynamic` blocks left empty.
    pub has_met_empty_blocks: Cell<bool>,
    pub worklist: Worklist<'a>,
    jobs: RefCell<Vec<Job<'a>>>,
    numbers: RefCell<foldhash::HashMap<Identity, JobId>>,
    frames: RefCell<foldhash::HashMap<Identity, Rc<Frame<'a>>>>,
}

/// One instance of a module: the root, or one that a call makes.
pub(super) struct Frame<'a> {
    pub folder: &'a Folder,
    /// Empty for the root, and else like `module.a[0].module.b`.
    pub address: Path,
    /// From the root module's folder, as `path.module` gives it.
    pub relative_path: PathBuf,
    pub caller: Option<Instance<'a>>,
    pub depth: usize,
    pub site: SiteId,
}

/// An item in one instance of its module.
#[derive(Clone)]
pub(super) struct Declared<'a> {
    pub frame: Rc<Frame<'a>>,
    pub item: &'a Item,
}

/// One instance of a resource or module call.
#[derive(Clone)]
pub(super) struct Instance<'a> {
    pub of: Declared<'a>,
    /// The value of its [`Job::Expansion`].
    pub expansion: Value,
    pub position: usize,
}

#[derive(Clone)]
pub(super) enum Job<'a> {
    /// All of an item, with every instance.
    Whole(Declared<'a>),
    /// A resource or call with every instance, each with only this attribute, or with none.
    Column(Declared<'a>, Option<Text>),
    /// The `count` as a number, the `for_each` as a map, null for one instance, `false` for one
    /// that is not enabled, or an unknown.
    Expansion(Declared<'a>),
    Instance(Instance<'a>),
    Argument(Instance<'a>, &'a (Text, Argument)),
}

/// The kind of a job, the addresses in memory of its frame and its subject, its position, and its attribute.
type Identity = (u8, usize, usize, usize, Option<Text>);

impl<'a> Declared<'a> {
    /// The instance of the module whose code refers to it: for an output, the caller's.
    fn reader(&self) -> &Frame<'a> {
        let call = self.frame.caller.as_ref().filter(|_| self.item.kind == ItemKind::Output);
        call.map_or(&self.frame, |call| &call.of.frame)
    }

    /// As the root module would refer to it.
    pub fn address(&self) -> Path {
        let is_result = self.item.kind == ItemKind::Output && self.frame.caller.is_some();
        self.frame
            .address
            .iter()
            .chain(self.item.address.iter().skip(is_result.into()))
            .cloned()
            .collect()
    }
}

impl Instance<'_> {
    pub fn key(&self) -> Option<PathStep> {
        match &self.expansion {
            Value::Number(_) => Some(self.position.into()),
            Value::Mapping(entries) => {
                (**entries).get(self.position).map(|(key, _)| key.clone().into())
            }
            _ => None,
        }
    }

    pub fn address(&self) -> Path {
        let mut address = self.of.address();
        self.key().into_iter().for_each(|key| address.push(key));
        address
    }
}

impl<'a> Job<'a> {
    fn identity(&self) -> Identity {
        fn identity<T>(kind: u8, of: &Declared<'_>, subject: &T, position: usize) -> Identity {
            (kind, Rc::as_ptr(&of.frame).addr(), std::ptr::from_ref(subject).addr(), position, None)
        }
        match self {
            Self::Whole(of) => identity(1, of, of.item, 0),
            Self::Column(of, name) => {
                let (kind, frame, item, position, _) = identity(5, of, of.item, 0);
                (kind, frame, item, position, name.clone())
            }
            Self::Expansion(of) => identity(2, of, of.item, 0),
            Self::Instance(Instance { of, position, .. }) => identity(3, of, of.item, *position),
            Self::Argument(Instance { of, position, .. }, entry) => {
                identity(4, of, *entry, *position)
            }
        }
    }

    fn site(&self) -> (&Declared<'a>, Path, &Location) {
        match self {
            Self::Whole(of) | Self::Column(of, _) | Self::Expansion(of) => {
                (of, of.address(), &of.item.location)
            }
            Self::Instance(instance) => {
                (&instance.of, instance.address(), &instance.of.item.location)
            }
            Self::Argument(instance, (name, argument)) => {
                (&instance.of, instance.address().join(name.clone()), &argument.location)
            }
        }
    }
}

impl<'a> Session<'a> {
    pub fn new(
        folders: &'a Folders,
        overrides: &'a ModuleOverrides<'a>,
        sandbox: &'a Sandbox,
        budget: &'a Budget<'a>,
    ) -> Self {
        let (folder, address, relative_path) = (&folders.root, Path::default(), ".".into());
        Self {
            folders,
            overrides,
            sandbox,
            budget,
            root: Rc::new(Frame {
                folder,
                address,
                relative_path,
                caller: None,
                depth: 0,
                site: SiteId::default(),
            }),
            constraints: RefCell::default(),
            conformed: RefCell::default(),
            shared: RefCell::default(),
            reader: Cell::default(),
            graph: Graph::new(folders, budget),
            has_met_empty_blocks: Cell::default(),
            worklist: Worklist::new(budget),
            jobs: RefCell::default(),
            numbers: RefCell::default(),
            frames: RefCell::default(),
        }
    }

    fn number(&self, job: Job<'a>) -> Result<JobId> {
        let mut numbers = self.numbers.borrow_mut();
        if let Some(number) = numbers.get(&job.identity()) {
            return Ok(*number);
        }
        self.budget.spend_bytes(JOB_BYTES)?;
        let mut jobs = self.jobs.borrow_mut();
        numbers.insert(job.identity(), jobs.len());
        jobs.push(job);
        Ok(jobs.len() - 1)
    }

    /// Runs `work`, which reads jobs but is none, with all that it reads computed.
    pub fn drive<T>(&self, work: impl FnMut() -> Result<T>) -> Result<T> {
        self.worklist.drive(self, work).map_err(|error| self.worklist.explained(error))
    }

    /// Computes items of the root module. All their errors come at once.
    pub fn values_of(&self, items: &[&'a Item]) -> Result<Vec<Value>> {
        self.drive(|| {
            self.gather(
                items
                    .iter()
                    .map(|item| self.read(Job::Whole(Declared { frame: self.root.clone(), item }))),
            )
        })
    }

    /// The value of one job, for another that is running.
    pub fn read(&self, job: Job<'a>) -> Result<Value> {
        self.budget.spend_steps(1)?;
        self.worklist.read(self, self.number(job)?)
    }

    /// Takes every outcome before giving up, so that one suspension asks for all that is missing.
    pub fn gather<T>(&self, outcomes: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (mut values, mut failures) = (Vec::new(), None);
        for outcome in outcomes {
            match outcome {
                Ok(value) => values.push(value),
                Err(error) if self.budget.is_spent() => return Err(error),
                Err(error) => error.add_to(&mut failures),
            }
        }
        failures.map_or(Ok(values), Err)
    }

    /// The instance of the module in `folder` that `call` makes.
    pub fn frame(&self, call: &Instance<'a>, folder: &'a Folder) -> Result<Rc<Frame<'a>>> {
        let identity = Job::Instance(call.clone()).identity();
        if let Some(frame) = self.frames.borrow().get(&identity) {
            return Ok(frame.clone());
        }
        let (outer, address) = (&call.of.frame, call.address());
        let depth = outer.depth + 1;
        self.budget
            .limits
            .check_nesting(depth)
            .map_err(|limit| Error::new(limit).with_help("does a module call itself?"))?;
        let source = call.of.item.local_source().unwrap_or_default();
        let relative_path = super::load::joined(&outer.relative_path, source);
        self.budget.spend_bytes(JOB_BYTES + relative_path.as_os_str().len() as u64)?;
        self.budget.spend_members(address.len())?;
        let (caller, site) =
            (Some(call.clone()), self.graph.called(outer.site, call.of.item, folder));
        let frame = Rc::new(Frame { folder, address, relative_path, caller, depth, site });
        self.frames.borrow_mut().insert(identity, frame.clone());
        Ok(frame)
    }

    fn compute(&self, job: &Job<'a>, address: &Path) -> Result<Value> {
        self.budget.spend_steps(address.len() as u64)?;
        address
            .iter()
            .filter_map(PathStep::key)
            .try_for_each(|key| self.budget.spend_text(&key))?;
        let (of, value) = match job {
            Job::Expansion(of) => return self.expansion(of, address),
            Job::Whole(of) => (of, self.whole(of, address)?),
            Job::Column(of, name) => {
                (of, self.all_instances(of, |instance| self.with_only(instance, name.as_ref()))?)
            }
            Job::Instance(instance) => (&instance.of, self.instance(instance, address)?),
            Job::Argument(instance, (name, argument)) => {
                let compute = || self.argument(instance, name, argument);
                (&instance.of, self.overrides.or_computed(address, compute)?)
            }
        };
        let value = self.overrides.marked(&of.reader().address, address, value, self.budget)?;
        self.budget.admit(match (of.item.kind, &of.frame.caller) {
            (ItemKind::Variable, None) => with_secret_keys_unnamed(&value, &mut address.clone()),
            _ => value,
        })
    }

    fn whole(&self, of: &Declared<'a>, address: &Path) -> Result<Value> {
        match of.item.kind {
            ItemKind::Variable => self.variable(of, address),
            ItemKind::Local | ItemKind::Output => self.named_value(of, address),
            ItemKind::Resource | ItemKind::Call(_) => {
                self.all_instances(of, |instance| self.read(Job::Instance(instance)))
            }
        }
    }

    fn named_value(&self, of: &Declared<'a>, address: &Path) -> Result<Value> {
        let compute = || match of.item.settings.code("value") {
            Some(code) => self.evaluate(&of.frame, code, None),
            None => Err(Error::internal("a local or an output has no value")),
        };
        let is_sensitive = self.flag(of.item, "sensitive")?.unwrap_or(false);
        Ok(self.overrides.or_computed(address, compute)?.sensitive_if(is_sensitive))
    }

    fn job(&self, number: JobId) -> Option<Job<'a>> {
        self.jobs.borrow().get(number).cloned()
    }
}

impl Jobs for Session<'_> {
    /// Nothing is guessed: an expression that has to wait asks for all that it refers to.
    fn inputs(&self, _: JobId, _: &mut Vec<JobId>) {}

    fn run(&self, number: JobId) -> Result<Value> {
        let job = self.job(number).ok_or_else(|| Error::internal("a job has no item"))?;
        let (of, address, location) = job.site();
        self.reader.set(Some((of.frame.site, of.item)));
        self.compute(&job, &address).map_err(|error| {
            let is_secret = matches!(&job, Job::Whole(of) if of.item.may_be_sensitive());
            let cost = DIAGNOSTIC_BYTES.saturating_mul(error.diagnostics().len() as u64);
            let excess = (!self.budget.is_spent()).then(|| self.budget.spend_bytes(cost).err());
            let error = excess.flatten().into_iter().fold(error, Error::and);
            let error = self.sandbox.place_at(error, location).under_key(&address);
            if is_secret || self.overrides.hides(&address) {
                error.involving_secret(true).without_excerpts()
            } else {
                error
            }
        })
    }

    fn describe(&self, number: JobId) -> Option<(String, Option<Location>)> {
        let job = self.job(number)?;
        let (_, address, location) = job.site();
        let name = match &job {
            Job::Instance(instance) if instance.key().is_none() => return None,
            Job::Expansion(_) => format!("the instances of {address}"),
            _ => address.to_string(),
        };
        Some((name, Some(location.clone())))
    }
}
