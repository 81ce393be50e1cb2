"""Papers whose experiments can be rerun."""
import albench
@albench.hookimpl
def albench_reproductions(): return {"x": print}
