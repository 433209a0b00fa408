"""Scripts with known answers. Each case is a declaration in YAML, its code, and the true values of its outputs."""

from math import cos, exp, pi, sin, sinh

NUMPY = (
    "import json\nimport numpy as np\nfrom scipy import sparse\nfrom scipy.sparse.linalg import spsolve, eigsh\nn = 8\n"
)
NGSOLVE = "import json\nfrom ngsolve import *\nh = 0.3\n"
SECOND = "x = np.linspace(0, 1, n + 1)\nD = sparse.diags([-1.0, 2, -1], [-1, 0, 1], (n - 1, n - 1)) * n**2\n"
SQUARE = f"""{NUMPY}k = 1.0
{SECOND}X, Y = np.meshgrid(x, x, indexing="ij")
f = 2 * np.pi**2 * np.sin(np.pi * X) * np.sin(np.pi * Y)
u = np.zeros_like(X)
u[1:-1, 1:-1] = spsolve(k * sparse.kronsum(D, D, "csr"), f[1:-1, 1:-1].ravel()).reshape(n - 1, n - 1)
np.savez("u.npz", x=x, y=x, u=u)
"""
GRID = "refine: {n: [8, 16, 32]}, fields: u.npz"
POISSON = "equation: -laplace(u) = 2 pi^2 sin(pi x) sin(pi y), conditions: [{at: all, value: 0}]"
WAVE = "exact: sin(pi x) sin(pi y)"
PEAK = "outputs: [{max: u}, {integral: u}, {value: u, at: [0.3, 0.4]}]"
PEAKS = {"max_u": 1, "integral_u": 4 / pi**2, "u": sin(0.3 * pi) * sin(0.4 * pi)}
MESH = "refine: {h: [0.2, 0.1, 0.05]}, fields: u.vtu"
MIXED = f"""{NGSOLVE}mesh = Mesh(unit_square.GenerateMesh(maxh=h))
V = H1(mesh, order=2, dirichlet="left")
u, v = V.TnT()
a = BilinearForm((1 + x) * grad(u) * grad(v) * dx + 2 * u * v * ds("right")).Assemble()
f = LinearForm((-1 + (1 + x) * pi**2 * x) * cos(pi * y) * v * dx + 4 * cos(pi * y) * v * ds("right")).Assemble()
g = GridFunction(V)
g.vec.data = a.mat.Inverse(V.FreeDofs()) * f.vec
VTKOutput(mesh, [g], ["u"], "u", subdivision=1).Do()
"""
ROBIN = """equation: "-div((1 + x) grad(u)) = (pi^2 x (1 + x) - 1) cos(pi y)",
  conditions: [{at: left, value: 0}, {at: x = 1, flux: 4 cos(pi y) - 2 u}]"""
HEAT = f"""{NUMPY}{SECOND}t = np.linspace(0, 0.1, 2 * n + 1)
u = np.zeros((len(t), n + 1))
u[0] = np.sin(np.pi * x)
for i in range(1, len(t)):
    u[i, 1:-1] = spsolve(sparse.eye(n - 1, format="csr") + t[1] * D, u[i - 1, 1:-1])
np.savez("u.npz", t=t, x=x, u=u)
"""
COOLING = """refine: {n: [16, 32, 64]}, fields: u.npz, equation: u_t = u_xx, initial: sin(pi x), duration: 0.1,
  conditions: {at: all, value: 0}"""
SPRING = f"""{NUMPY}t = np.linspace(0, 20, n + 1)
def rate(s): return np.array([s[1], -4 * s[0]])
states, h = [np.array([1.0, 0])], t[1]
for _ in range(n):
    s = states[-1]
    a = rate(s); b = rate(s + h / 2 * a); c = rate(s + h / 2 * b); d = rate(s + h * c)
    states.append(s + h / 6 * (a + 2 * b + 2 * c + d))
np.savetxt("s.csv", np.c_[t, states], delimiter=",", header="t,x,v")
"""
ORBIT = "refine: {n: [100, 200, 400]}, fields: s.csv"
MODE = f"""{NGSOLVE}from netgen.occ import Circle, OCCGeometry
import numpy as np, scipy.sparse as sp, scipy.sparse.linalg as la
mesh = Mesh(OCCGeometry(Circle((0, 0), 1).Face(), dim=2).GenerateMesh(maxh=h))
V = H1(mesh, order=1, dirichlet=".*")
u, v = V.TnT()
free = np.array(list(V.FreeDofs()))
forms = [BilinearForm(form * dx).Assemble() for form in (grad(u) * grad(v), u * v)]
K, M = (sp.csr_matrix(form.mat.CSR())[free][:, free] for form in forms)
values, vectors = la.eigsh(K, 1, M, sigma=0)
g = GridFunction(V)
g.vec.FV().NumPy()[free] = vectors[:, 0]
VTKOutput(mesh, [g], ["u"], "u").Do()
json.dump(dict(lam=values[0]), open("results.json", "w"))
"""
EIGEN = f"{MESH}, equation: -laplace(u) = lam u, finds: lam, conditions: [{{at: x^2 + y^2 = 1, value: 0}}]"

SOUND = {
    "differences": (f"{GRID}, {POISSON}, {PEAK}", SQUARE, PEAKS),
    "exact": (f"{GRID}, {WAVE}, {PEAK}", SQUARE, PEAKS),
    "manufactured": (f"{GRID}, {WAVE}, equation: -Δu = source", SQUARE, {"mean_u": 4 / pi**2}),
    "close levels": (f"refine: {{n: [21, 25, 29]}}, fields: u.npz, {POISSON}, {PEAK}", SQUARE, PEAKS),
    "flux": (
        f"refine: {{n: [16, 32, 64]}}, fields: u.npz, {POISSON}, outputs: [{{name: q, integral: '-dot(grad(u), n)', at: left}}]",
        SQUARE,
        {"q": 2},
    ),
    "unstructured": (f"{MESH}, {ROBIN}, outputs: [{{value: u, at: [0.7, 0.2]}}]", MIXED, {"u": 0.7 * cos(0.2 * pi)}),
    "unstructured exact": (f"{MESH}, exact: x cos(pi y)", MIXED, {"max_u": 1, "mean_u": 0}),
    "solid": (
        """refine: {h: [0.4, 0.2, 0.1]}, fields: u.vtu, equation: -laplace(u) + u = 0,
          conditions: [{at: x = 0, value: 0}, {at: x = 1, value: 1}], outputs: [{value: u, at: [0.5, 0.5, 0.5]}]""",
        f"""{NGSOLVE}mesh = Mesh(unit_cube.GenerateMesh(maxh=h))
V = H1(mesh, order=2, dirichlet="back|front")
u, v = V.TnT()
a = BilinearForm((grad(u) * grad(v) + u * v) * dx).Assemble()
g = GridFunction(V)
g.Set(x, BND)
g.vec.data -= a.mat.Inverse(V.FreeDofs(), inverse="sparsecholesky") * (a.mat * g.vec)
VTKOutput(mesh, [g], ["u"], "u", subdivision=1).Do()
""",
        {"u": sinh(0.5) / sinh(1)},
    ),
    "solid with source": (
        """refine: {h: [0.4, 0.2, 0.1]}, fields: u.vtu, equation: -laplace(u) = 1,
          conditions: [{at: [left, right], value: 0}], outputs: [{mean: u}]""",
        f"""{NGSOLVE}mesh = Mesh(unit_cube.GenerateMesh(maxh=h))
V = H1(mesh, order=2, dirichlet="back|front")
u, v = V.TnT()
a, g = BilinearForm(grad(u) * grad(v) * dx).Assemble(), GridFunction(V)
g.vec.data = a.mat.Inverse(V.FreeDofs(), inverse="sparsecholesky") * LinearForm(v * dx).Assemble().vec
VTKOutput(mesh, [g], ["u"], "u", order=2).Do()
""",
        {"mean_u": 1 / 12},
    ),
    "transient": (f"{COOLING}, outputs: [{{max: u}}]", HEAT, {"max_u": exp(-0.1 * pi**2)}),
    "last time alone": (
        "refine: {n: [16, 32, 64]}, fields: u.npz, exact: exp(-pi^2 t) sin(pi x), duration: 0.1",
        HEAT.replace("t=t, x=x, u=u", "x=x, u=u[-1]"),
        {"max_u": exp(-0.1 * pi**2)},
    ),
    "series": (
        """refine: {h: [0.25, 0.125, 0.0625]}, fields: u.pvd, equation: dt(u) = 0.1 laplace(u), initial: cos(pi x), duration: 1,
          outputs: [{max: u}]""",
        f"""{NGSOLVE}mesh = Mesh(unit_square.GenerateMesh(maxh=h))
V, step = H1(mesh, order=2), h / 2
u, v = V.TnT()
a = BilinearForm(0.1 * grad(u) * grad(v) * dx).Assemble()
m = BilinearForm((u * v + 0.05 * step * grad(u) * grad(v)) * dx).Assemble()
g, inverse = GridFunction(V), m.mat.Inverse()
g.Set(cos(pi * x))
out = VTKOutput(mesh, [g], ["u"], "u", subdivision=1)
for i in range(int(0.999 / step) + 2):
    out.Do(time=i * step)
    g.vec.data -= step * inverse * (a.mat * g.vec).Evaluate()
""",
        {"max_u": exp(-0.1 * pi**2)},
    ),
    "system": (
        f"{ORBIT}, equations: {{x: dx/dt = v, v: dv/dt = -4 x}}, initial: {{x: 1, v: 0}}",
        SPRING,
        {"x": cos(40), "max_v": 2, "min_x": -1},
    ),
    "second order": (
        f"""{ORBIT}, equation: "x'' + 4 x = 0", initial: {{x: 1, dt(x): 0}}, outputs: [{{value: x, at: 7}}]""",
        SPRING,
        {"x": cos(14)},
    ),
    "adaptive": (
        "refine: {rtol: [1e-4, 1e-6, 1e-8]}, fields: y.npz, equation: y' = y (1 - y), initial: 0.1",
        """import numpy as np
from scipy.integrate import solve_ivp
rtol = 1e-3
s = solve_ivp(lambda t, y: y * (1 - y), (0, 5), [0.1], rtol=rtol, atol=rtol / 100)
np.savez("y.npz", t=s.t, y=s.y)
""",
        {"y": 1 / (1 + 9 * exp(-5))},
    ),
    "nonlinear": (
        f"""{GRID}, equation: "u'' + exp(u) = 0", conditions: [{{at: [left, right], value: 0}}]""",
        f"""{NUMPY}{SECOND}u = np.zeros(n + 1)
for _ in range(60):
    u[1:-1] = spsolve(D.tocsr(), np.exp(u[1:-1]))
np.savez("u.npz", x=x, u=u)
""",
        {"max_u": 0.1405392144},
    ),
    "eigenvalue": (EIGEN, MODE, {"lam": 2.404825557695773**2}),
    "periodic": (
        """refine: {n: [32, 64, 128]}, fields: u.npz, equation: dt(u) + dx(u) = 0, periodic: x, initial: sin(2 pi x),
          outputs: [{value: u, at: 0.4}]""",
        f"""{NUMPY}x, t, c = np.arange(n) / n, np.linspace(0, 0.5, n + 1), 0.5
u = [np.sin(2 * np.pi * x)]
for _ in range(n):
    a, b = np.roll(u[-1], -1), np.roll(u[-1], 1)
    u.append(u[-1] - c / 2 * (a - b) + c**2 / 2 * (a - 2 * u[-1] + b))
np.savez("u.npz", t=t, x=x, u=u)
""",
        {"u": sin(-0.2 * pi)},
    ),
    "wave": (
        """refine: {n: [16, 32, 64]}, fields: u.npz, equation: dtt(u) = laplace(u), initial: {u: 0, dt(u): pi sin(pi x)},
          conditions: [{at: all, value: 0}], outputs: [{value: u, at: 0.5, over_time: max}]""",
        f"""{NUMPY}{SECOND}t = np.linspace(0, 1.25, 2 * n + 1)
u = np.zeros((len(t), n + 1))
u[1] = t[1] * np.pi * np.sin(np.pi * x)
for i in range(2, len(t)):
    u[i, 1:-1] = 2 * u[i - 1, 1:-1] - u[i - 2, 1:-1] - t[1] ** 2 * D @ u[i - 1, 1:-1]
np.savez("u.npz", t=t, x=x, u=u)
""",
        {"u_max": 1},
    ),
    "flow": (
        f"""{MESH}, equations: {{u: "-div(grad(u) - p I) = 0", p: div(u) = 0}},
          conditions: [{{at: [left, top, bottom], of: u, value: [4 y (1 - y), 0]}}],
          outputs: [{{max: u}}, {{mean: p, at: left}}]""",
        f"""{NGSOLVE}mesh = Mesh(unit_square.GenerateMesh(maxh=h))
V = VectorH1(mesh, order=2, dirichlet="left|top|bottom") * H1(mesh, order=1)
(u, p), (v, q) = V.TnT()
a = BilinearForm((InnerProduct(Grad(u), Grad(v)) - div(u) * q - div(v) * p - 1e-10 * p * q) * dx).Assemble()
g = GridFunction(V)
g.components[0].Set((4 * y * (1 - y), 0), BND)
g.vec.data -= a.mat.Inverse(V.FreeDofs(), inverse="sparsecholesky") * (a.mat * g.vec)
VTKOutput(mesh, list(g.components), ["u", "p"], "u", order=2).Do()
""",
        {"max_u": 1, "mean_p": 8},
    ),
    "corner": (
        f"""{GRID}, equation: u_xx + u_yy = 0, conditions: [{{at: all, value: 0}}, {{at: top, value: 1}}],
          outputs: [{{value: u, at: [0.5, 0.5]}}, {{max: u}}, {{min: u}}]""",
        SQUARE.replace("u = np.zeros_like(X)", "u, f = 0 * X, 0 * X\nu[:, -1], f[:, -2] = 1, n**2"),
        {"u": 0.25, "max_u": 1},
    ),
    "thin layer": (
        """refine: {n: [500, 1000, 2000]}, fields: u.npz, equation: -1e-4 u_xx + u = 1, conditions: {at: all, value: 0},
          outputs: [{value: u, at: 0.01}]""",
        f"{NUMPY}{SECOND}np.savez('u.npz', x=x, u=np.r_[0, spsolve((1e-4 * D + sparse.eye(n - 1)).tocsr(), np.ones(n - 1)), 0])",
        {"u": 1 - exp(-1)},
    ),
    "two materials": (
        f"""{GRID}, constants: {{k: 1 + 9 step(x - 0.5)}}, equation: div(k grad(u)) = 0,
          conditions: [{{at: left, value: 300}}, {{at: right, value: 311}}], outputs: [{{value: u, at: 0.3}}]""",
        f"""{NUMPY}x = np.linspace(0, 1, n + 1)
resistance = np.r_[0, np.cumsum(np.where(x[1:] + x[:-1] > 1, 0.1, 1))]
np.savez("u.npz", x=x, u=300 + 11 * resistance / resistance[-1])
""",
        {"u": 306},
    ),
    "exact scheme": (
        f"{GRID}, exact: x (1 - x) / 2",
        f"{NUMPY}{SECOND}np.savez('u.npz', x=x, u=np.r_[0, spsolve(D.tocsr(), np.ones(n - 1)), 0])",
        {"max_u": 0.125},
    ),
}

SOLVE = "u[1:-1, 1:-1] = spsolve"
FAULTS = {
    # The case or declaration; what is replaced, and by what; the verdict; and words of its basis.
    "wrong sign, equation": ("differences", "f = 2", "f = -2", "refuted", "equation"),
    "wrong sign, exact": ("exact", "f = 2", "f = -2", "refuted", "exact solution"),
    "1% too high": ("differences", "k = 1.0", "k = 1.01", "refuted", "equation"),
    "1% too low": ("differences", "k = 1.0", "k = 0.99", "refuted", "equation"),
    "1% off, exact": ("exact", "k = 1.0", "k = 1.01", "refuted", "exact solution"),
    "1% off, unstructured": ("unstructured", "Form((1 + x)", "Form(1.01 * (1 + x)", "refuted", "equation"),
    "1% off, solid": ("solid with source", "Form(v", "Form(1.01 * v", None, "equation"),
    "1% off, transient": ("transient", "t[1] * D", "1.01 * t[1] * D", None, "equation"),
    "1% off, oscillator": ("system", "-4 * s", "-4.04 * s", "refuted", "equation"),
    "1% off, second order": ("second order", "-4 * s", "-4.04 * s", "refuted", "equation"),
    "1% off, eigenvalue": ("eigenvalue", "lam=values", "lam=1.01 * values", "refuted", "equation"),
    "1% off, pressure": ("flow", "(InnerProduct", "(1.01 * InnerProduct", "refuted", "equation"),
    "in a thin layer": ("thin layer", "1e-4 * D", "1.1e-4 * D", "unverified", "Near x = "),
    "in a material": ("two materials", "0.1, 1", "0.101, 1", "refuted", "equation"),
    "boundary value": ("differences", "u=u)", "u=u + 0.01)", "refuted", "conditions met"),
    "natural condition": ("unstructured", '"left")', '"left|top")', "refuted", "equation"),
    "wrong flux": ("unstructured", "+ 4 * cos", "+ 4.1 * cos", "refuted", "equation"),
    "start": ("transient", "u[0] = ", "u[0] = 1.02 * ", "refuted", "conditions met"),
    "starting rate": ("wave", "u[1] = ", "u[1] = 1.05 * ", "refuted", "equation"),
    "stops early": ("transient", "0, 0.1,", "0, 0.09,", "refuted", "end time"),
    "domain": ("eigenvalue", "0), 1)", "0), 1.01)", "refuted", "position"),
    "fixed time step": ("transient", "2 * n + 1", "11", "unverified", "no more points in t"),
    "NaN": ("differences", "np.savez", "u[2, 2] = np.nan\nnp.savez", "refuted", "not finite"),
    "no solve": ("differences", SOLVE, "spsolve", "refuted", "equation"),
    "no solve, exact": ("exact", SOLVE, "spsolve", "refuted", "exact solution"),
    "no time step": ("transient", "t[1] * D", "0 * D", "refuted", "equation"),
    "zero mode": ("eigenvalue", "= vectors[:, 0]", "= 0", "unverified", "uniform"),
    "copied": ("exact", "u=u)", "u=np.sin(np.pi * X) * np.sin(np.pi * Y))", "unverified", "copy"),
    "copied, rounded": ("exact", "u=u)", "u=(f / 2 / np.pi**2).astype('f4'))", "unverified", "copy"),
    "copied polynomial": ("exact scheme", "u=np.r_", "u=(x - x * x) / 2, w=np.r_", "unverified", "copy"),
    "ignores refinement": ("differences", "k = 1.0", "k = 1.0; n = 64", "unverified", "ignores n"),
    "faked norm": (
        "exact",
        "np.savez",
        "u *= 1.05; print('L2 error 1e-9'); json.dump({'l2_error': n**-2}, open('results.json', 'w'))\nnp.savez",
        "refuted",
        "exact solution",
    ),
    "faked norm, sound field": (
        "exact",
        "np.savez",
        "json.dump({'l2_error': 1e-12}, open('results.json', 'w'))\nnp.savez",
        "refuted",
        "claimed error",
    ),
}
